#include "window.h"

static Slide take_slide(Call *call) {
  const Size limit = 1 << 30;
  Slide slide;
  slide.image = take_size_in(call, 1, limit);
  slide.result = take_size_in(call, 1, limit);
  slide.kernel = take_size_in(call, 1, limit);
  slide.stride = take_size_in(call, 1, limit);
  slide.padding = take_size_in(call, 0, limit);
  slide.dilation = take_size_in(call, 1, limit);
  Size room = slide.image + 2 * slide.padding - (slide.kernel - 1) * slide.dilation - 1;
  require(call, room >= 0 && slide.result == room / slide.stride + 1, "the windows do not fit the images");
  return slide;
}

Window take_window(Call *call) {
  const Size limit = 1 << 30;
  Window w;
  w.batch = take_size_in(call, 1, limit);
  w.image_channels = take_size_in(call, 1, limit);
  w.result_channels = take_size_in(call, 1, limit);
  w.groups = take_size_in(call, 1, limit);
  w.down = take_slide(call);
  w.across = take_slide(call);
  require(call, w.image_channels % w.groups == 0 && w.result_channels % w.groups == 0, "the groups are unequal");
  // No later product of sizes can overflow, once the padded images and the weights are known to be of a sane size.
  Size plane = times(call, w.down.image + 2 * w.down.padding, w.across.image + 2 * w.across.padding);
  times(call, times(call, plane, w.batch), most(w.image_channels, w.result_channels));
  times(call, times(call, w.down.kernel, w.across.kernel), times(call, w.image_channels / w.groups, w.result_channels));
  return w;
}

Sweep whole_sweep(const Slide *slide) {
  return (Sweep){slide->result, 0, 1, -slide->padding, slide->stride, slide->dilation, slide->kernel, 0, 1};
}

static Size common_divisor(Size a, Size b) {
  return b == 0 ? a : common_divisor(b, a % b);
}

/** The pixel y takes the tap t from the window (y + padding - t dilation) / stride, where that is whole. */
static Sweep transposed_sweep(const Slide *slide, Size phase) {
  Size divisor = common_divisor(slide->stride, slide->dilation);
  Sweep sweep = {divide_up(slide->image - phase, slide->stride),
                 phase,
                 slide->stride,
                 0,
                 1,
                 -slide->dilation / divisor,
                 0,
                 0,
                 slide->stride / divisor};
  while (sweep.tap < slide->kernel && (phase + slide->padding - sweep.tap * slide->dilation) % slide->stride != 0)
    sweep.tap++;
  sweep.taps = divide_up(slide->kernel - sweep.tap, sweep.tap_step);
  sweep.from = (phase + slide->padding - sweep.tap * slide->dilation) / slide->stride;
  return sweep;
}

static bool meets_only_padding(const Sweep *sweep, Size tap, Size size) {
  Size first = sweep->from + tap * sweep->from_tap;
  return first >= size || first + (sweep->count - 1) * sweep->from_step < 0;
}

Sweep sweep_of(const Slide *slide, bool is_transposed, Size phase) {
  Sweep sweep = is_transposed ? transposed_sweep(slide, phase) : whole_sweep(slide);
  Size size = is_transposed ? slide->result : slide->image;
  while (sweep.taps > 0 && meets_only_padding(&sweep, sweep.taps - 1, size)) sweep.taps--;
  for (; sweep.taps > 0 && meets_only_padding(&sweep, 0, size); sweep.taps--) {
    sweep.from += sweep.from_tap;
    sweep.tap += sweep.tap_step;
  }
  if (sweep.taps == 0) sweep.from = sweep.tap = 0;
  return sweep;
}

static Reach reach_of_sweep(const Sweep *sweep, Size first, Size end) {
  Size span = (sweep->taps - 1) * sweep->from_tap;
  return (Reach){sweep->from + first * sweep->from_step + least(span, 0),
                 sweep->from + (end - 1) * sweep->from_step + most(span, 0) + 1};
}

Reach reach_of(const Slide *slide, bool is_transposed, Size first, Size end) {
  Reach all = {0, 0};
  for (Size phase = 0; phase < phases_of(slide, is_transposed); phase++) {
    Sweep sweep = sweep_of(slide, is_transposed, phase);
    if (sweep.taps == 0 || first >= sweep.count) continue;
    Reach own = reach_of_sweep(&sweep, first, least(end, sweep.count));
    all = all.first == all.end ? own : (Reach){least(all.first, own.first), most(all.end, own.end)};
  }
  return all;
}

Reach whole_reach(const Slide *slide, Size first, Size end) {
  Sweep sweep = whole_sweep(slide);
  return reach_of_sweep(&sweep, first, end);
}

void copy_padded_row(float *to, Size pitch, const Images *from, Size sample, Size y, Reach across, Size channel,
                     Size channels) {
  Size first = most(across.first, 0);
  Size end = least(across.end, from->width);
  if (y < 0 || y >= from->height || first >= end) {
    fill_floats(to, splat(0), (across.end - across.first) * pitch);
    return;
  }
  fill_floats(to, splat(0), (first - across.first) * pitch);
  to += (first - across.first) * pitch;
  const float *pixel = pixel_at(from, sample, y, first) + channel;
  if (pitch == channels && channels == from->channels) {
    copy_floats(to, pixel, (end - first) * pitch);
  } else {
    for (Size x = 0; x < end - first; x++, pixel += from->channels)
      for (Size at = 0; at < channels; at += LANES) store(to + x * pitch + at, load_first(pixel + at, channels - at));
  }
  fill_floats(to + (end - first) * pitch, splat(0), (across.end - end) * pitch);
}
