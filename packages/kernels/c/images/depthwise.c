// Convolutions with one filter for each channel. A task copies a band of rows with its padding, for some of the
// channels, and then has no edges to look out for.
#include "../products/block.h"
#include "convolution.h"

enum { MOST_CHANNELS = 128, BAND_FLOATS = 24 * 1024, PIXELS_AT_ONCE = 8, TAPS_AT_ONCE = 9, LISTED_PIXELS = 48 };

typedef struct {
  const Window *window;
  Size channels;
  Size pitch;
  Reach across;
  Size rows;
  Size bands;
  Size floats;
} Bands;

/** `rows` are counted in steps that move `step` rows of the source. */
static Bands bands_for(const Window *w, Reach across, Size rows, Size step) {
  Bands bands = {.window = w, .channels = even_block(w->groups, MOST_CHANNELS, LANES), .across = across};
  bands.pitch = row_pitch(bands.channels);
  Size row = most(across.end - across.first, 1) * bands.pitch;
  Size span = (w->down.kernel - 1) * w->down.dilation + 1;
  // The rows that two bands share are copied twice, so a band is a few windows high even if that is large.
  bands.rows = even_block(rows, most(BAND_FLOATS / row / step, divide_up(3 * span, step)), 1);
  bands.bands = divide_up(rows, bands.rows);
  bands.floats = round_up((bands.rows * step + span + 1) * row, 16);
  return bands;
}

static Size tasks_of(const Bands *bands) {
  return bands->window->batch * bands->bands * divide_up(bands->window->groups, bands->channels);
}

typedef struct {
  Size sample;
  Size first_row;
  Size channel;
  Size channels;
} Band;

static Band band_at(const Bands *bands, Size index) {
  Size blocks = divide_up(bands->window->groups, bands->channels);
  Size channel = index % blocks * bands->channels;
  return (Band){index / blocks / bands->bands, index / blocks % bands->bands * bands->rows, channel,
                least(bands->channels, bands->window->groups - channel)};
}

/** Gives the floats in a row of the copy. */
static Size copy_band(const Bands *bands, const Band *band, const Images *from, Reach down, float *to) {
  Size row = (bands->across.end - bands->across.first) * bands->pitch;
  for (Size y = down.first; y < down.end; y++)
    copy_padded_row(to + (y - down.first) * row, bands->pitch, from, band->sample, y, bands->across, band->channel,
                    band->channels);
  return row;
}

typedef struct {
  const Convolution *of;
  Bands bands;
  /** [taps + 1, channels in whole vectors], whose last row is the bias. */
  const float *weights;
} Job;

typedef struct {
  Size source;
  Size weight;
} Tap;

static void convolve_pixels(const Band *band, const float *source, const Size *from, float *target, const Size *to,
                            Size count, const float *weights, const float *bias, const Tap *taps, Size tap_count) {
  const float *pixels[PIXELS_AT_ONCE];
  UNROLLED for (int at = 0; at < PIXELS_AT_ONCE; at++) pixels[at] = source + from[least(at, count - 1)];
  for (Size channel = 0; channel < band->channels; channel += LANES) {
    Floats sums[PIXELS_AT_ONCE];
    UNROLLED for (int at = 0; at < PIXELS_AT_ONCE; at++) sums[at] = load(bias + channel);
    for (const Tap *tap = taps; tap < taps + tap_count; tap++) {
      Floats weight = load(weights + tap->weight + channel);
      Size offset = tap->source + channel;
      UNROLLED for (int at = 0; at < PIXELS_AT_ONCE; at++) sums[at] =
          multiply_add(load(pixels[at] + offset), weight, sums[at]);
    }
    UNROLLED for (int at = 0; at < PIXELS_AT_ONCE; at++) if (at < count)
        store_first(target + to[at] + channel, sums[at], band->channels - channel);
  }
}

/** The rows that the next band of the same sample, or else the next sample, starts with. */
static Ahead next_band(const Band *band, const Images *from, Reach down, Size turns) {
  if (band->channels < from->channels) return (Ahead){0};
  Size length = (down.end - down.first) * from->width * from->channels;
  return paced(
      (Ahead){.run = pixel_at(from, band->sample, least(down.end, from->height), 0), .length = length, .runs = 1},
      turns);
}

static void convolve_band(const void *context, Size index, float *scratch) {
  const Job *job = context;
  const Convolution *of = job->of;
  const Window *w = &of->window;
  const Bands *bands = &job->bands;
  Band band = band_at(bands, index);
  Reach reach = reach_of(&w->down, of->is_transposed, band.first_row, band.first_row + bands->rows);
  Size row = copy_band(bands, &band, &of->source, reach, scratch);
  Tap *taps = (Tap *)(scratch + bands->floats);
  Size weight_pitch = round_up(w->groups, LANES);
  const float *weights = job->weights + band.channel;
  Ahead ahead = next_band(&band, &of->source, reach, divide_up(bands->rows * of->target.width, PIXELS_AT_ONCE));

  for (Size y = 0; y < phases_of(&w->down, of->is_transposed); y++) {
    for (Size x = 0; x < phases_of(&w->across, of->is_transposed); x++) {
      Sweep down = sweep_of(&w->down, of->is_transposed, y);
      Sweep across = sweep_of(&w->across, of->is_transposed, x);
      Size rows = least(bands->rows, down.count - band.first_row);
      if (rows <= 0) continue;
      Size corner = (down.from + band.first_row * down.from_step - reach.first) * row +
                    (across.from - bands->across.first) * bands->pitch;
      for (Size i = 0; i < down.taps; i++) {
        for (Size j = 0; j < across.taps; j++) {
          Size tap = (down.tap + i * down.tap_step) * w->across.kernel + across.tap + j * across.tap_step;
          taps[i * across.taps + j] =
              (Tap){corner + i * down.from_tap * row + j * across.from_tap * bands->pitch, tap * weight_pitch};
        }
      }
      Axes sources = {2, {rows, across.count}, {down.from_step * row, across.from_step * bands->pitch}};
      Axes targets = {2, {rows, across.count}, {down.step * of->target.width * w->groups, across.step * w->groups}};
      float *target =
          pixel_at(&of->target, band.sample, down.first + band.first_row * down.step, across.first) + band.channel;
      for (Size first = 0; first < rows * across.count; first += LISTED_PIXELS) {
        Size count = least(LISTED_PIXELS, rows * across.count - first);
        Size from[LISTED_PIXELS];
        Size to[LISTED_PIXELS];
        list_offsets(&sources, first, count, from);
        list_offsets(&targets, first, count, to);
        for (Size at = 0; at < count; at += PIXELS_AT_ONCE) {
          fetch(&ahead);
          convolve_pixels(&band, scratch, from + at, target, to + at, count - at, weights,
                          weights + taps_of(w) * weight_pitch, taps, down.taps * across.taps);
        }
      }
    }
  }
}

static Size cycles_of(const Window *w) {
  return result_floats(w) / LANES * taps_of(w) + image_floats(w);
}

void depthwise(Call *call, const Convolution *of) {
  const Window *w = &of->window;
  Size pitch = round_up(w->groups, LANES);
  float *weights = take_scratch(call, (taps_of(w) + 1) * pitch);
  fill_floats(weights, splat(0), (taps_of(w) + 1) * pitch);
  transpose_floats(weights, pitch, of->weight, taps_of(w), w->groups, taps_of(w));
  if (of->bias) copy_floats(weights + taps_of(w) * pitch, of->bias, w->groups);

  Sweep down = sweep_of(&w->down, of->is_transposed, 0);
  Reach across = reach_of(&w->across, of->is_transposed, 0, of->target.width);
  Job job = {of, bands_for(w, across, down.count, down.from_step), weights};
  run_tasks(call, convolve_band, &job, tasks_of(&job.bands), cycles_of(w),
            job.bands.floats + taps_of(w) * sizeof(Tap) / sizeof(float));
}

typedef struct {
  const WeightGradient *of;
  Bands bands;
  /** [samples · bands, taps, channels] */
  float *parts;
} GradientJob;

static void correlate_band(const void *context, Size index, float *scratch) {
  const GradientJob *job = context;
  const Window *w = &job->of->window;
  const Bands *bands = &job->bands;
  Band band = band_at(bands, index);
  Size rows = least(bands->rows, w->down.result - band.first_row);
  Reach down = whole_reach(&w->down, band.first_row, band.first_row + rows);
  Size row = copy_band(bands, &band, &job->of->images, down, scratch);
  Size taps = taps_of(w);
  Size *tap_offsets = (Size *)(scratch + bands->floats);
  list_offsets(
      &(Axes){2, {w->down.kernel, w->across.kernel}, {w->down.dilation * row, w->across.dilation * bands->pitch}}, 0,
      taps, tap_offsets);
  Axes sources = {2, {rows, w->across.result}, {w->down.stride * row, w->across.stride * bands->pitch}};
  float *part =
      job->parts + (band.sample * bands->bands + band.first_row / bands->rows) * taps * w->groups + band.channel;
  Size step = w->groups;
  Ahead ahead = next_band(&band, &job->of->images, down,
                          divide_up(rows * w->across.result, LISTED_PIXELS) * divide_up(band.channels, LANES) *
                              divide_up(taps, TAPS_AT_ONCE));

  for (Size first = 0; first < rows * w->across.result; first += LISTED_PIXELS) {
    Size count = least(LISTED_PIXELS, rows * w->across.result - first);
    Size from[LISTED_PIXELS];
    list_offsets(&sources, first, count, from);
    const float *upstream = pixel_at(&job->of->upstream, band.sample, band.first_row, first) + band.channel;
    for (Size channel = 0; channel < band.channels; channel += LANES) {
      Size lanes = band.channels - channel;
      for (Size tap = 0; tap < taps; tap += TAPS_AT_ONCE) {
        fetch(&ahead);
        Floats sums[TAPS_AT_ONCE] = {0};
        const float *under[TAPS_AT_ONCE];
        UNROLLED for (int at = 0; at < TAPS_AT_ONCE; at++) under[at] =
            scratch + tap_offsets[least(tap + at, taps - 1)] + channel;
        for (Size pixel = 0; pixel < count; pixel++) {
          Floats gradient = load_first(upstream + pixel * step + channel, lanes);
          __builtin_prefetch(upstream + (pixel + LISTED_PIXELS) * step + channel, 0, 2);
          UNROLLED for (int at = 0; at < TAPS_AT_ONCE; at++) sums[at] =
              multiply_add(load(under[at] + from[pixel]), gradient, sums[at]);
        }
        UNROLLED for (int at = 0; at < TAPS_AT_ONCE; at++) {
          float *to = part + (tap + at) * step + channel;
          if (tap + at < taps) store_first(to, first == 0 ? sums[at] : sums[at] + load_first(to, lanes), lanes);
        }
      }
    }
  }
}

void depthwise_weight_gradient(Call *call, const WeightGradient *of) {
  const Window *w = &of->window;
  GradientJob job = {of, bands_for(w, whole_reach(&w->across, 0, w->across.result), w->down.result, w->down.stride),
                     NULL};
  Size parts = w->batch * job.bands.bands;
  Size floats = taps_of(w) * w->groups;
  job.parts = take_scratch(call, times(call, parts + 1, floats));
  run_tasks(call, correlate_band, &job, tasks_of(&job.bands), cycles_of(w),
            job.bands.floats + taps_of(w) * sizeof(Size) / sizeof(float));
  add_parts(call, job.parts + parts * floats, job.parts, parts, floats);
  transpose_floats(of->gradient, taps_of(w), job.parts + parts * floats, w->groups, taps_of(w), w->groups);
}
