// Attention of one new position in each sample, for a query [batch, heads, size], that position's own key and value
// [batch, 2, groups, size], and a cache of the earlier ones [capacity, batch, 2, groups, size].
//
// The new position is number `filled` [1]. A sample sees those from its entry of `firsts` [batch] on, within the
// window if that is not 0. A bias [heads, capacity] may be added to the scores.
#include "../core/functions.h"
#include "../core/kernels.h"

enum { POSITIONS_AHEAD = 6, VECTORS_AT_ONCE = 8 };

typedef struct {
  Size batch;
  Size heads;
  Size groups;
  Size size;
  Size capacity;
  Size window;
  float scale;
  const float *query;
  const float *fresh;
  const float *cache;
  Size filled;
  const int32_t *firsts;
  const float *bias;
  float *output;
} Job;

/** It also fetches one that will be needed soon, since positions lie too far apart for the processor to follow. */
INLINE const float *entry_at(const Job *job, Size position, Size offset, Size floats) {
  Size step = job->batch * 2 * job->groups * job->size;
  const float *ahead = job->cache + least(position + POSITIONS_AHEAD, job->filled) * step + offset;
  for (Size at = 0; at < floats; at += 16) __builtin_prefetch(ahead + at);
  return (position < job->filled ? job->cache + position * step : job->fresh) + offset;
}

static void attend_head(const void *context, Size index, float *weights) {
  const Job *job = context;
  Size size = job->size;
  Size sample = index / job->heads;
  Size head = index % job->heads;
  Size keys = (sample * 2 * job->groups + head / (job->heads / job->groups)) * size;
  Size first = most(job->firsts[sample], job->window > 0 ? job->filled + 1 - job->window : 0);
  Size count = job->filled + 1 - first;
  const float *query = job->query + index * size;
  float top = -INFINITE;
  for (Size at = 0; at < count; at++) {
    const float *key = entry_at(job, first + at, keys, size);
    Floats sum = {0};
    for (Size k = 0; k < size; k += LANES)
      sum = multiply_add(load_first(query + k, size - k), load_first(key + k, size - k), sum);
    weights[at] = sum_of_lanes(sum) * job->scale + (job->bias ? job->bias[head * job->capacity + first + at] : 0);
    if (weights[at] > top) top = weights[at];
  }
  Floats totals = {0};
  for (Size at = 0; at < count; at += LANES) {
    Floats terms = keep(first_lanes(count - at), exponential(load_first(weights + at, count - at) - top));
    store_first(weights + at, terms, count - at);
    totals += terms;
  }
  float total = sum_of_lanes(totals);
  for (Size k = 0; k < size; k += VECTORS_AT_ONCE * LANES) {
    Size left = least(size - k, VECTORS_AT_ONCE * LANES);
    Floats sums[VECTORS_AT_ONCE] = {0};
    for (Size at = 0; at < count; at++) {
      const float *value = entry_at(job, first + at, keys + job->groups * size + k, left);
      UNROLLED for (int j = 0; j < VECTORS_AT_ONCE; j++) if (j * LANES < left) sums[j] =
          multiply_add(splat(weights[at]), load_first(value + j * LANES, left - j * LANES), sums[j]);
    }
    UNROLLED for (int j = 0; j < VECTORS_AT_ONCE; j++) if (j * LANES < left)
        store_first(job->output + index * size + k + j * LANES, sums[j] / total, left - j * LANES);
  }
}

void cached_attention(Call *call) {
  Job job = {0};
  job.batch = take_size_in(call, 1, INT32_MAX);
  job.heads = take_size_in(call, 1, INT32_MAX);
  job.groups = take_size_in(call, 1, job.heads);
  job.size = take_size_in(call, 1, INT32_MAX);
  job.capacity = take_size_in(call, 1, INT32_MAX);
  job.window = take_size(call);
  job.scale = take_number(call);
  require(call, job.heads % job.groups == 0, "the groups must divide the heads");
  Size tasks = times(call, job.batch, job.heads);
  Size floats = times(call, tasks, job.size);
  Size step = 2 * job.batch * job.groups * job.size;
  job.query = take_input(call, FLOAT32, floats);
  job.fresh = take_input(call, FLOAT32, step);
  job.cache = take_input(call, FLOAT32, times(call, job.capacity, step));
  job.filled = *(const int32_t *)take_input(call, INT32, 1);
  job.firsts = take_input(call, INT32, job.batch);
  job.bias = take_optional(call, FLOAT32, job.heads * job.capacity);
  job.output = take_output(call, FLOAT32, floats);
  for (Size sample = 0; sample < job.batch; sample++)
    require(call, job.firsts[sample] >= 0 && job.firsts[sample] <= job.filled && job.filled < job.capacity,
            "a position is outside the cache");
  run_tasks(call, attend_head, &job, tasks, times(call, floats, job.filled + 1), job.filled + 1);
}
