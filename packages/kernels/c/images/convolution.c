// Convolutions in channels-last, as products whose rows are windows. Only padding is copied, and nothing is unfolded.
// A flag says that the source is in planes instead, [batch, channels, height, width], as a network's input is.
#include "convolution.h"
#include "../core/kernels.h"

/** Images that can be read past their edges. `origin` is the first sample's pixel (0, 0). */
typedef struct {
  float *origin;
  Size sample;
  Size row;
  Size pixel;
  Size channel;
} Padded;

typedef struct {
  const Images *from;
  float *to;
  Reach down;
  Reach across;
  Size pitch;
  /** For each task. */
  Size rows;
} Padding;

static void pad_rows(const void *context, Size index, float *scratch) {
  const Padding *job = context;
  Size height = job->down.end - job->down.first;
  Size bands = divide_up(height, job->rows);
  Size first = index % bands * job->rows;
  for (Size y = first; y < least(first + job->rows, height); y++) {
    float *to = job->to + (index / bands * height + y) * (job->across.end - job->across.first) * job->pitch;
    copy_padded_row(to, job->pitch, job->from, index / bands, job->down.first + y, job->across, 0, job->from->channels);
  }
}

static Padded pad(Call *call, const Images *from, Size batch, Reach down, Reach across) {
  if (down.first >= 0 && down.end <= from->height && across.first >= 0 && across.end <= from->width) {
    return (Padded){from->data, from->height * from->width * from->channels, from->width * from->channels,
                    from->channels, 1};
  }
  Size pitch = row_pitch(from->channels);
  Size row = (across.end - across.first) * pitch;
  Size sample = (down.end - down.first) * row;
  Padding job = {from, take_scratch(call, batch * sample), down, across, pitch, divide_up(8192, row)};
  run_tasks(call, pad_rows, &job, batch * divide_up(down.end - down.first, job.rows), batch * sample / 2, 0);
  return (Padded){job.to - down.first * row - across.first * pitch, sample, row, pitch, 1};
}

/** The same for [batch, channels, height, width]. */
static Padded pad_planes(Call *call, const Images *from, Size batch, Reach down, Reach across) {
  Padded planes = pad(call, &(Images){from->data, from->height, from->width, 1}, batch * from->channels, down, across);
  return (Padded){planes.origin, planes.sample * from->channels, planes.row, 1, planes.sample};
}

/** For each group, [(sample, y, x), (channel, tap)]. */
static Matrices windows_of(const Padded *source, const Window *w, Size channels, const Sweep *down,
                           const Sweep *across) {
  return (Matrices){
      source->origin + down->from * source->row + across->from * source->pixel,
      one_axis(w->groups, channels * source->channel),
      {3,
       {w->batch, down->count, across->count},
       {source->sample, down->from_step * source->row, across->from_step * source->pixel}},
      {3,
       {channels, down->taps, across->taps},
       {source->channel, down->from_tap * source->row, across->from_tap * source->pixel}},
  };
}

/** For each group, [(sample, y, x), channel]. */
static Matrices pixels_of(const Images *images, const Window *w, const Sweep *down, const Sweep *across) {
  Size row = images->width * images->channels;
  Size channels = images->channels / w->groups;
  return (Matrices){
      pixel_at(images, 0, down->first, across->first),
      one_axis(w->groups, channels),
      {3,
       {w->batch, down->count, across->count},
       {images->height * row, down->step * row, across->step * images->channels}},
      one_axis(channels, 1),
  };
}

Matrices weight_matrices(const Convolution *job) {
  const Window *w = &job->window;
  Axes inputs = one_axis(w->image_channels / w->groups, taps_of(w));
  Axes outputs = one_axis(w->result_channels / w->groups, inputs.sizes[0] * taps_of(w));
  Axes source = job->is_transposed ? outputs : inputs;
  return (Matrices){
      (float *)job->weight,
      one_axis(w->groups, outputs.sizes[0] * outputs.strides[0]),
      {3, {source.sizes[0], w->down.kernel, w->across.kernel}, {source.strides[0], w->across.kernel, 1}},
      job->is_transposed ? inputs : outputs,
  };
}

Matrices gradient_matrices(const WeightGradient *job) {
  Matrices matrices = weight_matrices(&(Convolution){.window = job->window, .weight = job->gradient});
  matrices.rows = one_axis(count_of(&matrices.rows), 1);
  return matrices;
}

static void convolve_directly(Call *call, const Convolution *job, bool has_planes) {
  const Window *w = &job->window;
  Reach rows = reach_of(&w->down, job->is_transposed, 0, job->target.height);
  Reach columns = reach_of(&w->across, job->is_transposed, 0, job->target.width);
  Padded source = (has_planes ? pad_planes : pad)(call, &job->source, w->batch, rows, columns);
  for (Size y = 0; y < phases_of(&w->down, job->is_transposed); y++) {
    for (Size x = 0; x < phases_of(&w->across, job->is_transposed); x++) {
      Sweep down = sweep_of(&w->down, job->is_transposed, y);
      Sweep across = sweep_of(&w->across, job->is_transposed, x);
      Contraction product = {
          .a = windows_of(&source, w, job->source.channels / w->groups, &down, &across),
          .b = weight_matrices(job),
          .c = pixels_of(&job->target, w, &down, &across),
          .bias = job->bias,
      };
      product.b.data += down.tap * w->across.kernel + across.tap;
      product.b.rows.sizes[1] = down.taps;
      product.b.rows.sizes[2] = across.taps;
      product.b.rows.strides[1] *= down.tap_step;
      product.b.rows.strides[2] *= across.tap_step;
      contract(call, &product);
    }
  }
}

static bool is_depthwise(const Window *w) {
  return w->groups > 1 && w->groups == w->image_channels && w->groups == w->result_channels;
}

static Size weight_floats(const Window *w) {
  return w->image_channels / w->groups * w->result_channels * taps_of(w);
}

static void convolve(Call *call, bool is_transposed) {
  Convolution job = {.window = take_window(call), .is_transposed = is_transposed};
  const Window *w = &job.window;
  bool has_planes = take_flag(call);
  const float *source = take_input(call, FLOAT32, is_transposed ? result_floats(w) : image_floats(w));
  const float *target = take_output(call, FLOAT32, is_transposed ? image_floats(w) : result_floats(w));
  job.source = is_transposed ? results_at(source, w) : images_at(source, w);
  job.target = is_transposed ? images_at(target, w) : results_at(target, w);
  job.weight = take_input(call, FLOAT32, weight_floats(w));
  job.bias = take_optional(call, FLOAT32, job.target.channels);
  if (has_planes)
    convolve_directly(call, &job, true);
  else if (is_depthwise(w))
    depthwise(call, &job);
  else if (!winograd_pays(w, is_transposed) || !winograd(call, &job))
    convolve_directly(call, &job, false);
}

void convolution(Call *call) {
  convolve(call, false);
}

void convolution_input_gradient(Call *call) {
  convolve(call, true);
}

void convolution_weight_gradient(Call *call) {
  WeightGradient job = {.window = take_window(call)};
  const Window *w = &job.window;
  bool has_planes = take_flag(call);
  job.images = images_at(take_input(call, FLOAT32, image_floats(w)), w);
  job.upstream = results_at(take_input(call, FLOAT32, result_floats(w)), w);
  job.gradient = take_output(call, FLOAT32, weight_floats(w));
  if (!has_planes && is_depthwise(w)) {
    depthwise_weight_gradient(call, &job);
    return;
  }
  if (!has_planes && winograd_pays(w, false) && winograd_weight_gradient(call, &job)) return;

  Sweep down = whole_sweep(&w->down);
  Sweep across = whole_sweep(&w->across);
  Padded images = (has_planes ? pad_planes : pad)(call, &job.images, w->batch, whole_reach(&w->down, 0, down.count),
                                                  whole_reach(&w->across, 0, across.count));
  Matrices windows = windows_of(&images, w, w->image_channels / w->groups, &down, &across);
  Contraction product = {
      .a = {windows.data, windows.stack, taps_of(w) == 1 ? some_axes(&windows.columns, 0, 1) : windows.columns,
            windows.rows},
      .b = pixels_of(&job.upstream, w, &down, &across),
      .c = gradient_matrices(&job),
  };
  contract(call, &product);
}
