// A window that slides over images [batch, height, width, channels], with a result [batch, rows, columns, channels].
#pragma once
#include "../core/call.h"

/** Along the height or the width. */
typedef struct {
  Size image;
  Size result;
  Size kernel;
  Size stride;
  Size padding;
  Size dilation;
} Slide;

typedef struct {
  Size batch;
  Size image_channels;
  Size result_channels;
  Size groups;
  Slide down;
  Slide across;
} Window;

Window take_window(Call *call);

INLINE Size image_floats(const Window *w) {
  return w->batch * w->down.image * w->across.image * w->image_channels;
}
INLINE Size result_floats(const Window *w) {
  return w->batch * w->down.result * w->across.result * w->result_channels;
}
INLINE Size taps_of(const Window *w) {
  return w->down.kernel * w->across.kernel;
}

typedef struct {
  float *data;
  Size height;
  Size width;
  Size channels;
} Images;

INLINE Images images_at(const float *data, const Window *w) {
  return (Images){(float *)data, w->down.image, w->across.image, w->image_channels};
}
INLINE Images results_at(const float *data, const Window *w) {
  return (Images){(float *)data, w->down.result, w->across.result, w->result_channels};
}

INLINE float *pixel_at(const Images *images, Size sample, Size y, Size x) {
  return images->data + ((sample * images->height + y) * images->width + x) * images->channels;
}

/**
 * Along one axis, for j < count and t < taps:
 *
 *     target[first + j step] += source[from + j from_step + t from_tap] kernel[tap + t tap_step]
 *
 * A convolution is one sweep. Its transpose is one for each remainder of the stride, so no tap meets an inserted zero.
 */
typedef struct {
  Size count;
  Size first;
  Size step;
  Size from;
  Size from_step;
  Size from_tap;
  Size taps;
  Size tap;
  Size tap_step;
} Sweep;

INLINE Size phases_of(const Slide *slide, bool is_transposed) {
  return is_transposed ? least(slide->stride, slide->image) : 1;
}

/** With every tap, even those that meet only padding. */
Sweep whole_sweep(const Slide *slide);
Sweep sweep_of(const Slide *slide, bool is_transposed, Size phase);

/** The part of the source that sweeps read, which may pass its ends. */
typedef struct {
  Size first;
  Size end;
} Reach;

/** For the entries from `first` up to `end` of each phase. */
Reach reach_of(const Slide *slide, bool is_transposed, Size first, Size end);
Reach whole_reach(const Slide *slide, Size first, Size end);

/** Copies `channels` of one row of pixels to `pitch` floats each, with zeros outside the image. */
void copy_padded_row(float *to, Size pitch, const Images *from, Size sample, Size y, Reach across, Size channel,
                     Size channels);
