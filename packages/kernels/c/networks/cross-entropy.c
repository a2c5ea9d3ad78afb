// Softmax with cross-entropy, for logits [rows, classes], labels [rows], whether each counts, and the classes' weights:
//
//     loss = -(1 - ε) w[label] log p[label] - ε / classes Σ w[c] log p[c]
//
// It keeps each row's maximum and the logarithm of its sum, [rows, 2], from which the gradient finds p again.
#include "../core/functions.h"
#include "../core/kernels.h"

enum { TASK_FLOATS = 8192, TERMS_AT_ONCE = 1024 };

typedef struct {
  Size rows;
  Size classes;
  float smoothing;
  const float *logits;
  const int64_t *labels;
  const uint8_t *counts;
  const float *weights;
  Size rows_in_a_task;
  float *losses;
  float *statistics;
  const float *upstream;
  /** 0 if all rows have the same. */
  Size upstream_step;
  float *gradient;
  float total_weight;
} Job;

INLINE Floats weights_at(const Job *job, Size at) {
  return job->weights ? load_first(job->weights + at, job->classes - at) : splat(1);
}

static void measure_rows(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size classes = job->classes;
  for (Size row = index * job->rows_in_a_task; row < least((index + 1) * job->rows_in_a_task, job->rows); row++) {
    const float *x = job->logits + row * classes;
    Floats greatest = splat(-INFINITE);
    for (Size at = 0; at < classes; at += LANES)
      greatest = at_least(choose(first_lanes(classes - at), load_first(x + at, classes - at), greatest), greatest);
    float top = greatest_lane(greatest);
    double total = 0;
    for (Size first = 0; first < classes; first += TERMS_AT_ONCE) {
      Floats some = {0};
      for (Size at = first; at < least(first + TERMS_AT_ONCE, classes); at += LANES)
        some += keep(first_lanes(classes - at), exponential(load_first(x + at, classes - at) - top));
      total += sum_of_lanes(some);
    }
    float log_total = logarithm(splat(total))[0];
    job->statistics[2 * row] = top;
    job->statistics[2 * row + 1] = log_total;

    int64_t label = job->labels[row];
    float likelihood = (x[label] - top - log_total) * (job->weights ? job->weights[label] : 1);
    if (job->smoothing > 0) {
      double spread = 0;
      for (Size at = 0; at < classes; at += LANES)
        spread += sum_of_lanes(keep(first_lanes(classes - at),
                                    (load_first(x + at, classes - at) - top - log_total) * weights_at(job, at)));
      likelihood = likelihood * (1 - job->smoothing) + (float)(spread / classes) * job->smoothing;
    }
    job->losses[row] = job->counts[row] ? -likelihood : 0;
  }
}

static void differentiate_rows(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size classes = job->classes;
  for (Size row = index * job->rows_in_a_task; row < least((index + 1) * job->rows_in_a_task, job->rows); row++) {
    int64_t label = job->labels[row];
    float upstream = job->counts[row] ? job->upstream[row * job->upstream_step] : 0;
    float own = upstream * (1 - job->smoothing) * (job->weights ? job->weights[label] : 1);
    float shared = upstream * job->smoothing / classes;
    float total = own + shared * job->total_weight;
    float top = job->statistics[2 * row];
    float log_total = job->statistics[2 * row + 1];
    for (Size at = 0; at < classes; at += LANES) {
      Floats p = exponential(load_first(job->logits + row * classes + at, classes - at) - top - log_total);
      Floats wanted = keep(lane_numbers() == (int32_t)(label - at), splat(own)) + shared * weights_at(job, at);
      store_first(job->gradient + row * classes + at, p * total - wanted, classes - at);
    }
  }
}

static Job take_job(Call *call) {
  Job job = {0};
  job.rows = take_size_in(call, 1, INT32_MAX);
  job.classes = take_size_in(call, 1, INT32_MAX);
  job.smoothing = take_number(call);
  job.logits = take_input(call, FLOAT32, job.rows * job.classes);
  job.labels = take_input(call, INT64, job.rows);
  job.counts = take_input(call, BOOL, job.rows);
  job.weights = take_optional(call, FLOAT32, job.classes);
  for (Size row = 0; row < job.rows; row++)
    require(call, job.labels[row] >= 0 && job.labels[row] < job.classes, "a label is out of range");
  job.rows_in_a_task = divide_up(TASK_FLOATS, job.classes + 64);
  return job;
}

static void run_rows(Call *call, Task *task, const Job *job) {
  run_tasks(call, task, job, divide_up(job->rows, job->rows_in_a_task), job->rows * (job->classes + 64), 0);
}

void cross_entropy(Call *call) {
  Job job = take_job(call);
  job.losses = take_output(call, FLOAT32, job.rows);
  job.statistics = take_output(call, FLOAT32, 2 * job.rows);
  run_rows(call, measure_rows, &job);
}

void cross_entropy_backward(Call *call) {
  Job job = take_job(call);
  job.statistics = (float *)take_input(call, FLOAT32, 2 * job.rows);
  Axes rows = {1, {job.rows}, {0}};
  job.upstream = take_view(call, take_tensor(call), FLOAT32, &rows);
  job.upstream_step = rows.strides[0];
  job.gradient = take_output(call, FLOAT32, job.rows * job.classes);
  double total = job.weights ? 0 : job.classes;
  for (Size at = 0; at < job.classes && job.weights; at++) total += job.weights[at];
  job.total_weight = job.smoothing > 0 ? total : 0;
  run_rows(call, differentiate_rows, &job);
}
