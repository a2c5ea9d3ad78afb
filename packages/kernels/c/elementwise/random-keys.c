// From the stream's counter, the two keys of each of [samples], and the two of each of [positions].
#include "../core/kernels.h"
#include "../core/random.h"

enum { STRETCH = 8192 };

typedef struct {
  Stream stream;
  uint32_t lane;
  bool is_of_samples;
  Size count;
  float *a;
  float *b;
} Job;

static void fill_keys(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size end = least((index + 1) * STRETCH, job->count);
  for (Size at = index * STRETCH; at < end; at += LANES) {
    Words places = (Words)lane_numbers() + (uint32_t)at;
    Keys keys = job->is_of_samples ? sample_keys(job->stream, places, job->lane)
                                   : position_keys(job->stream, places * POSITION_SPREAD);
    store_first(job->a + at, (Floats)keys.a, end - at);
    store_first(job->b + at, (Floats)keys.b, end - at);
  }
}

void random_keys(Call *call) {
  Size counts[2];
  counts[0] = take_size(call);
  counts[1] = take_size(call);
  uint32_t lane = take_size(call);
  Size entries = take_size_in(call, 3, 5);
  Job job = {.stream = stream_of(take_input(call, INT32, entries), entries, counts[0]), .lane = lane};
  for (int kind = 0; kind < 2; kind++) {
    job.is_of_samples = kind == 0;
    job.count = counts[kind];
    job.a = take_output(call, INT32, job.count);
    job.b = take_output(call, INT32, job.count);
    run_tasks(call, fill_keys, &job, divide_up(job.count, STRETCH), job.count, 0);
  }
}
