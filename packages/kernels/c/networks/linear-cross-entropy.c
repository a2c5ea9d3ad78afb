// Cross-entropy of the logits x Wᵀ, for x [rows, features], a weight [classes, features], labels [rows] and whether
// each counts. Only the rows that count are multiplied, and their logits exist a run of classes at a time.
//
// It gives the losses, each row's maximum and the logarithm of its sum [rows, 2], and if asked the slopes
// d loss / d x = softmax W - W[label], which a running softmax finds in the same pass over W.
#include "../core/functions.h"
#include "../core/kernels.h"
#include "../products/contraction.h"

enum { CHUNK_FLOATS = 1 << 19, LEAST_CHUNK = 512, MOST_CHUNK = 4096, ROWS_IN_A_TASK = 8 };

typedef struct {
  /** In x. */
  Size place;
  Size label;
  double total;
  float top;
  /** What the sums so far must be multiplied by, now that `top` has risen. */
  float rescale;
  float picked;
  float upstream;
} Row;

typedef struct {
  Size all_rows;
  Size features;
  Weight weight;
  /** Those that count, and their x. */
  Size count;
  Row *rows;
  float *x;
  Size chunk;
  /** The run of classes, and its logits [count, classes]. */
  Size first;
  Size classes;
  float *logits;
  /** [count, features] each. */
  float *term;
  float *sums;
  float *slopes;
} Job;

static Job take_job(Call *call) {
  Job job = {0};
  job.all_rows = take_size_in(call, 1, INT32_MAX);
  job.features = take_size_in(call, 1, INT32_MAX);
  Size classes = take_size_in(call, 1, INT32_MAX);
  const float *x = take_input(call, FLOAT32, times(call, job.all_rows, job.features));
  job.weight = take_weight(call, classes, job.features);
  const int64_t *labels = take_input(call, INT64, job.all_rows);
  const uint8_t *counts = take_input(call, BOOL, job.all_rows);
  job.rows = (Row *)take_scratch(call, job.all_rows * sizeof(Row) / sizeof(float));
  for (Size row = 0; row < job.all_rows; row++) {
    require(call, labels[row] >= 0 && labels[row] < classes, "a label is out of range");
    if (counts[row]) job.rows[job.count++] = (Row){.place = row, .label = labels[row], .top = -INFINITE};
  }
  job.x = take_scratch(call, job.count * job.features);
  for (Size row = 0; row < job.count; row++)
    copy_floats(job.x + row * job.features, x + job.rows[row].place * job.features, job.features);
  job.chunk = least(round_up(most(CHUNK_FLOATS / most(job.count, 1), LEAST_CHUNK), LEAST_CHUNK), MOST_CHUNK);
  job.logits = take_scratch(call, job.count * least(job.chunk, classes));
  return job;
}

static Matrices dense(const void *data, Size rows, Size columns) {
  return (Matrices){(float *)data, {0}, one_axis(rows, columns), one_axis(columns, 1)};
}

/** c [count, …] = a times the run's rows of the weight, or their transpose. */
static void multiply(Call *call, const Job *job, float *c, const float *a, bool is_transposed) {
  Weight some = some_rows(&job->weight, job->first, job->classes);
  Matrices b = dense(some.data, some.rows, some.columns);
  if (is_transposed) b = transposed(b);
  contract(call, &(Contraction){.a = dense(a, job->count, b.rows.sizes[0]),
                                .b = b,
                                .c = dense(c, job->count, b.columns.sizes[0]),
                                .packed_b = some.packing == NOT_PACKED ? NULL : &some});
}

/** Gives false after the last run of classes. */
static bool next_logits(Call *call, Job *job) {
  job->first += job->classes;
  job->classes = least(job->chunk, job->weight.rows - job->first);
  if (job->classes == 0 || job->count == 0) return false;
  multiply(call, job, job->logits, job->x, true);
  return true;
}

typedef struct {
  const Job *job;
  void (*visit)(const Job *job, Size row);
} Visit;

static void visit_rows(const void *context, Size index, float *scratch) {
  const Visit *of = context;
  for (Size row = index * ROWS_IN_A_TASK; row < least((index + 1) * ROWS_IN_A_TASK, of->job->count); row++)
    of->visit(of->job, row);
}

static void for_each_row(Call *call, const Job *job, void (*visit)(const Job *, Size), Size cycles) {
  run_tasks(call, visit_rows, &(Visit){job, visit}, divide_up(job->count, ROWS_IN_A_TASK), job->count * cycles, 0);
}

/** Leaves exp(logit - top) in the place of each logit. */
static void exponentiate(const Job *job, Size index) {
  Row *row = job->rows + index;
  Size classes = job->classes;
  float *x = job->logits + index * classes;
  if (row->label >= job->first && row->label < job->first + classes) row->picked = x[row->label - job->first];
  Floats greatest = splat(row->top);
  for (Size at = 0; at < classes; at += LANES)
    greatest = at_least(choose(first_lanes(classes - at), load_first(x + at, classes - at), greatest), greatest);
  float top = greatest_lane(greatest);
  Floats some = {0};
  for (Size at = 0; at < classes; at += LANES) {
    Floats term = keep(first_lanes(classes - at), exponential(load_first(x + at, classes - at) - top));
    store_first(x + at, term, classes - at);
    some += term;
  }
  row->rescale = exponential(splat(row->top - top))[0];
  row->total = row->total * row->rescale + sum_of_lanes(some);
  row->top = top;
}

static void add_term(const Job *job, Size index) {
  float *sums = job->sums + index * job->features;
  const float *term = job->term + index * job->features;
  for (Size at = 0; at < job->features; at += LANES) {
    Size left = job->features - at;
    Floats before = job->first == 0 ? splat(0) : load_first(sums + at, left);
    store_first(sums + at, multiply_add(before, splat(job->rows[index].rescale), load_first(term + at, left)), left);
  }
}

static void finish_slope(const Job *job, Size index) {
  const Row *row = job->rows + index;
  float *slope = job->slopes + row->place * job->features;
  copy_row(slope, &job->weight, row->label);
  for (Size at = 0; at < job->features; at += LANES) {
    Size left = job->features - at;
    Floats expected = load_first(job->sums + index * job->features + at, left) / (float)row->total;
    store_first(slope + at, expected - load_first(slope + at, left), left);
  }
}

static float *take_zeros(Call *call, Size count) {
  return memset(take_output(call, FLOAT32, count), 0, count * sizeof(float));
}

void linear_cross_entropy(Call *call) {
  Job job = take_job(call);
  float *losses = take_zeros(call, job.all_rows);
  float *statistics = take_zeros(call, 2 * job.all_rows);
  if (take_flag(call)) {
    job.slopes = take_zeros(call, job.all_rows * job.features);
    job.term = take_scratch(call, job.count * job.features);
    job.sums = take_scratch(call, job.count * job.features);
  }
  while (next_logits(call, &job)) {
    for_each_row(call, &job, exponentiate, job.classes);
    if (!job.slopes) continue;
    multiply(call, &job, job.term, job.logits, false);
    for_each_row(call, &job, add_term, job.features / 4);
  }
  if (job.slopes) for_each_row(call, &job, finish_slope, job.features);
  for (const Row *row = job.rows; row < job.rows + job.count; row++) {
    float log_total = logarithm(splat(row->total))[0];
    statistics[2 * row->place] = row->top;
    statistics[2 * row->place + 1] = log_total;
    losses[row->place] = row->top - row->picked + log_total;
  }
}

/** Leaves the gradient of each logit in its place. `total` holds the logarithm. */
static void differentiate(const Job *job, Size index) {
  const Row *row = job->rows + index;
  float *x = job->logits + index * job->classes;
  for (Size at = 0; at < job->classes; at += LANES) {
    Floats p = exponential(load_first(x + at, job->classes - at) - row->top - (float)row->total);
    Floats wanted = keep(lane_numbers() == (int32_t)(row->label - job->first - at), splat(1));
    store_first(x + at, (p - wanted) * row->upstream, job->classes - at);
  }
}

void linear_cross_entropy_weight_gradient(Call *call) {
  Job job = take_job(call);
  const float *statistics = take_input(call, FLOAT32, 2 * job.all_rows);
  const float *upstream = take_input(call, FLOAT32, job.all_rows);
  Size floats = job.weight.rows * job.features;
  float *gradient = job.count == 0 ? take_zeros(call, floats) : take_output(call, FLOAT32, floats);
  for (Row *row = job.rows; row < job.rows + job.count; row++) {
    row->top = statistics[2 * row->place];
    row->total = statistics[2 * row->place + 1];
    row->upstream = upstream[row->place];
  }
  while (next_logits(call, &job)) {
    for_each_row(call, &job, differentiate, job.classes);
    contract(call, &(Contraction){.a = transposed(dense(job.logits, job.count, job.classes)),
                                  .b = dense(job.x, job.count, job.features),
                                  .c = dense(gradient + job.first * job.features, job.classes, job.features)});
  }
}
