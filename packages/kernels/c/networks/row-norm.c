// Layer and RMS norm over the rows of [rows, width], with a weight and a bias [width]:
//
//     y = (x - mean) r weight + bias, with r = 1 / √(variance + ε). RMS norm takes the mean as 0.
#include "../core/kernels.h"

enum { TASK_FLOATS = 16384, MOST_PARTS = 32, MOST_ROWS_IN_A_PART = 1024 };

typedef struct {
  Size rows;
  Size width;
  bool centres;
  float epsilon;
  const float *x;
  const float *weight;
  const float *bias;
  float *y;
  float *means;
  float *variances;
  Size rows_in_a_task;
  const float *upstream;
  /** Is added to the gradient of x, as that of a residual connection is. */
  const float *addend;
  float *gradient;
  /** [tasks, width] each, or NULL. */
  float *weight_parts;
  float *bias_parts;
} Job;

INLINE float row_sum(const float *x, Size width, float shift, bool squares) {
  Floats sums[4] = {0};
  Size at = 0;
  for (; at + 4 * LANES <= width; at += 4 * LANES) {
    UNROLLED for (int part = 0; part < 4; part++) {
      Floats term = load(x + at + part * LANES) - shift;
      sums[part] = squares ? multiply_add(term, term, sums[part]) : sums[part] + term;
    }
  }
  for (; at < width; at += LANES) {
    Floats term = keep(first_lanes(width - at), load_first(x + at, width - at) - shift);
    sums[0] += squares ? term * term : term;
  }
  return sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

INLINE Floats inverse_deviation(float variance, float epsilon) {
  return splat(1 / __builtin_sqrtf(variance + epsilon));
}

static void normalize_rows(const void *context, Size index, float *scratch) {
  const Job job = *(const Job *)context;
  Size width = job.width;
  for (Size row = index * job.rows_in_a_task; row < least((index + 1) * job.rows_in_a_task, job.rows); row++) {
    const float *x = job.x + row * width;
    job.means[row] = row_sum(x, width, 0, false) / width;
    float mean = job.centres ? job.means[row] : 0;
    job.variances[row] = row_sum(x, width, mean, true) / width;
    Floats inverse = inverse_deviation(job.variances[row], job.epsilon);
    for (Size at = 0; at < width; at += LANES) {
      __builtin_prefetch(x + width + at);
      Floats y = (load_first(x + at, width - at) - mean) * inverse;
      if (job.weight) y *= load_first(job.weight + at, width - at);
      if (job.bias) y += load_first(job.bias + at, width - at);
      store_first(job.y + row * width + at, y, width - at);
    }
  }
}

/** With n = (x - mean) r and h = g weight: dx = r (h - mean(h) - n mean(h n)), dweight = Σ g n, dbias = Σ g. */
static void differentiate_rows(const void *context, Size index, float *scratch) {
  const Job job = *(const Job *)context;
  Size width = job.width;
  float *weight_sums = scratch;
  float *bias_sums = scratch + round_up(width, LANES);
  fill_floats(scratch, splat(0), 2 * round_up(width, LANES));
  for (Size row = index * job.rows_in_a_task; row < least((index + 1) * job.rows_in_a_task, job.rows); row++) {
    const float *x = job.x + row * width;
    const float *upstream = job.upstream + row * width;
    float mean = job.centres ? job.means[row] : 0;
    Floats inverse = inverse_deviation(job.variances[row], job.epsilon);
    Floats total = {0};
    Floats moment = {0};
    for (Size at = 0; at < width; at += LANES) {
      Floats g = load_first(upstream + at, width - at);
      Floats n = keep(first_lanes(width - at), (load_first(x + at, width - at) - mean) * inverse);
      Floats h = job.weight ? g * load_first(job.weight + at, width - at) : g;
      total += h;
      moment = multiply_add(h, n, moment);
      store(weight_sums + at, multiply_add(g, n, load(weight_sums + at)));
      store(bias_sums + at, g + load(bias_sums + at));
    }
    if (!job.gradient) continue;
    float shift = job.centres ? sum_of_lanes(total) / width : 0;
    Floats slope = splat(-sum_of_lanes(moment) / width);
    for (Size at = 0; at < width; at += LANES) {
      __builtin_prefetch(x + width + at);
      __builtin_prefetch(upstream + width + at);
      Floats g = load_first(upstream + at, width - at);
      Floats h = job.weight ? g * load_first(job.weight + at, width - at) : g;
      Floats dx = multiply_add((load_first(x + at, width - at) - mean) * inverse, slope, h - shift) * inverse;
      if (job.addend) dx += load_first(job.addend + row * width + at, width - at);
      store_first(job.gradient + row * width + at, dx, width - at);
    }
  }
  if (job.weight_parts) copy_floats(job.weight_parts + index * width, weight_sums, width);
  if (job.bias_parts) copy_floats(job.bias_parts + index * width, bias_sums, width);
}

static Job take_job(Call *call) {
  Job job = {0};
  job.rows = take_size_in(call, 1, INT32_MAX);
  job.width = take_size_in(call, 1, INT32_MAX);
  job.centres = take_flag(call);
  job.epsilon = take_number(call);
  job.x = take_input(call, FLOAT32, job.rows * job.width);
  job.weight = take_optional(call, FLOAT32, job.width);
  job.rows_in_a_task = divide_up(TASK_FLOATS, job.width);
  return job;
}

void row_norm(Call *call) {
  Job job = take_job(call);
  job.bias = take_optional(call, FLOAT32, job.width);
  job.y = take_output(call, FLOAT32, job.rows * job.width);
  job.means = take_output(call, FLOAT32, job.rows);
  job.variances = take_output(call, FLOAT32, job.rows);
  run_tasks(call, normalize_rows, &job, divide_up(job.rows, job.rows_in_a_task), job.rows * (job.width + 50), 0);
}

void row_norm_backward(Call *call) {
  Job job = take_job(call);
  Size count = job.rows * job.width;
  job.means = (float *)take_input(call, FLOAT32, job.rows);
  job.variances = (float *)take_input(call, FLOAT32, job.rows);
  job.upstream = take_input(call, FLOAT32, count);
  job.addend = take_optional(call, FLOAT32, count);
  job.gradient = take_flag(call) ? take_output(call, FLOAT32, count) : NULL;
  float *weight_gradient = take_flag(call) ? take_output(call, FLOAT32, job.width) : NULL;
  float *bias_gradient = take_flag(call) ? take_output(call, FLOAT32, job.width) : NULL;
  job.rows_in_a_task = least(most(job.rows_in_a_task, divide_up(job.rows, MOST_PARTS)), MOST_ROWS_IN_A_PART);
  Size tasks = divide_up(job.rows, job.rows_in_a_task);
  if (weight_gradient) job.weight_parts = take_scratch(call, tasks * job.width);
  if (bias_gradient) job.bias_parts = take_scratch(call, tasks * job.width);
  run_tasks(call, differentiate_rows, &job, tasks, 2 * count + 50 * job.rows, 2 * round_up(job.width, LANES));
  if (weight_gradient) add_parts(call, weight_gradient, job.weight_parts, tasks, job.width);
  if (bias_gradient) add_parts(call, bias_gradient, job.bias_parts, tasks, job.width);
}
