// Max and average pooling in channels-last. A maximum also gives the tap that won, which its gradient takes.
// As in PyTorch, a tie goes to the first tap, NaN wins, and a mean counts the padding as zeros.
#include "../core/functions.h"
#include "../core/kernels.h"
#include "window.h"

typedef struct {
  Window window;
  Images images;
  Images results;
  /** Like the results, but int32. It has no data for a mean. */
  Images winners;
} Job;

/** The taps of one window that are on the image. */
INLINE Reach taps_inside(const Slide *slide, Size window) {
  Size start = window * slide->stride - slide->padding;
  Reach taps = {0, slide->kernel};
  while (taps.first < taps.end && start + taps.first * slide->dilation < 0) taps.first++;
  while (taps.first < taps.end && start + (taps.end - 1) * slide->dilation >= slide->image) taps.end--;
  return taps;
}

static Size pixel_under(const Slide *slide, Size window, Size tap) {
  return window * slide->stride - slide->padding + tap * slide->dilation;
}

INLINE void pool_row(const Job *job, Size index, bool is_maximum) {
  const Window *w = &job->window;
  Size sample = index / w->down.result;
  Size y = index % w->down.result;
  Size channels = w->image_channels;
  Size down_step = w->down.dilation * w->across.image * channels;
  Size across_step = w->across.dilation * channels;
  Size next_row = w->down.stride * w->across.image * channels;
  Size width = w->across.kernel;
  Reach down = taps_inside(&w->down, y);
  for (Size x = 0; x < w->across.result; x++) {
    Reach across = taps_inside(&w->across, x);
    const float *corner = pixel_at(&job->images, sample, pixel_under(&w->down, y, 0), pixel_under(&w->across, x, 0));
    Size result = (index * w->across.result + x) * channels;
    for (Size at = 0; at < channels; at += LANES) {
      Floats best = splat(is_maximum ? -INFINITE : 0);
      Ints winner = (int32_t)(down.first * width + across.first) + (Ints){0};
      for (Size i = down.first; i < down.end; i++) {
        for (Size j = across.first; j < across.end; j++) {
          __builtin_prefetch(corner + i * down_step + j * across_step + at + next_row, 0, 2);
          Floats value = load_first(corner + i * down_step + j * across_step + at, channels - at);
          if (is_maximum) {
            Ints wins = (value > best) | (value != value);
            best = choose(wins, value, best);
            winner = (wins & (int32_t)(i * width + j)) | (~wins & winner);
          } else {
            best += value;
          }
        }
      }
      store_first(job->results.data + result + at, is_maximum ? best : best / (float)taps_of(w), channels - at);
      if (is_maximum) store_first(job->winners.data + result + at, (Floats)winner, channels - at);
    }
  }
}

static void maximum_row(const void *job, Size index, float *scratch) {
  pool_row(job, index, true);
}
static void mean_row(const void *job, Size index, float *scratch) {
  pool_row(job, index, false);
}

/** One row of the images' gradient, from all the windows that cover it. */
static void spread_row(const void *context, Size index, float *scratch) {
  // A copy, which the stores cannot be thought to change.
  const Job own = *(const Job *)context;
  const Job *job = &own;
  const Window *w = &job->window;
  Size sample = index / w->down.image;
  Size y = index % w->down.image;
  Size channels = w->image_channels;
  float *row = pixel_at(&job->images, sample, y, 0);
  fill_floats(row, splat(0), w->across.image * channels);
  for (Size i = 0; i < w->down.kernel; i++) {
    Size start = y + w->down.padding - i * w->down.dilation;
    if (start < 0 || start % w->down.stride != 0 || start / w->down.stride >= w->down.result) continue;
    Size first = (sample * w->down.result + start / w->down.stride) * w->across.result * channels;
    for (Size x = 0; x < w->across.result; x++) {
      Reach across = taps_inside(&w->across, x);
      for (Size at = 0; at < channels; at += LANES) {
        Size lanes = channels - at;
        Floats upstream = load_first(job->results.data + first + x * channels + at, lanes);
        Ints winners = {0};
        if (job->winners.data)
          winners = (Ints)load_first(job->winners.data + first + x * channels + at, lanes);
        else
          upstream /= (float)taps_of(w);
        for (Size j = across.first; j < across.end; j++) {
          float *to = row + pixel_under(&w->across, x, j) * channels + at;
          __builtin_prefetch(to + w->across.image * channels, 1, 2);
          Floats share = job->winners.data ? keep(winners == (int32_t)(i * w->across.kernel + j), upstream) : upstream;
          store_first(to, load_first(to, lanes) + share, lanes);
        }
      }
    }
  }
}

static Window take_pooling(Call *call) {
  Window w = take_window(call);
  require(call, w.image_channels == w.result_channels && taps_of(&w) <= INT32_MAX, "pooling cannot have these sizes");
  return w;
}

void pool(Call *call) {
  Job job = {.window = take_pooling(call)};
  const Window *w = &job.window;
  job.images = images_at(take_input(call, FLOAT32, image_floats(w)), w);
  job.results = results_at(take_output(call, FLOAT32, result_floats(w)), w);
  if (take_flag(call)) job.winners = results_at(take_output(call, INT32, result_floats(w)), w);
  run_tasks(call, job.winners.data ? maximum_row : mean_row, &job, w->batch * w->down.result, image_floats(w), 0);
}

void pool_backward(Call *call) {
  Job job = {.window = take_pooling(call)};
  const Window *w = &job.window;
  job.results = results_at(take_input(call, FLOAT32, result_floats(w)), w);
  job.winners = results_at(take_optional(call, INT32, result_floats(w)), w);
  job.images = images_at(take_output(call, FLOAT32, image_floats(w)), w);
  run_tasks(call, spread_row, &job, w->batch * w->down.image, image_floats(w), 0);
}
