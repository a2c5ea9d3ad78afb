// Threads start on equal runs of a kernel's tasks, so that each meets the same memory from one kernel to the next.
// One that has finished its run helps with the others'.
#include "call.h"
#include <stdatomic.h>

// The tests lower it, so that small jobs are spread too.
#ifndef CYCLES_TO_WAKE
#define CYCLES_TO_WAKE 12000
#endif

enum { MOST_WORKERS = 128 };

typedef struct {
  _Alignas(64) _Atomic Size next;
  Size end;
} Run;

typedef struct {
  Task *task;
  const void *job;
  float *scratch;
  Size scratch_floats;
  size_t workers;
  Run runs[MOST_WORKERS];
} Team;

static void work(void *context, size_t worker) {
  Team *team = context;
  float *scratch = team->scratch + worker * team->scratch_floats;
  for (size_t turn = 0; turn < team->workers; turn++) {
    Run *run = &team->runs[(worker + turn) % team->workers];
    while (atomic_load_explicit(&run->next, memory_order_relaxed) < run->end) {
      Size index = atomic_fetch_add_explicit(&run->next, 1, memory_order_relaxed);
      if (index < run->end) team->task(team->job, index, scratch);
    }
  }
}

int threads_for(const Call *call, Size cycles) {
  return most(least(least(call->threads, MOST_WORKERS), cycles / CYCLES_TO_WAKE), 1);
}

void run_tasks(Call *call, Task *task, const void *job, Size count, Size cycles, Size scratch_floats) {
  Size workers = least(threads_for(call, cycles), count);
  Team team;
  team.task = task;
  team.job = job;
  team.workers = workers;
  team.scratch_floats = round_up(scratch_floats, 16);
  team.scratch = take_scratch(call, times(call, workers, team.scratch_floats));
  for (Size worker = 0; worker < workers && scratch_floats > 0; worker++)
    memset(team.scratch + worker * team.scratch_floats, 0, 64);
  if (workers > 1) {
    for (Size worker = 0; worker < workers; worker++) {
      atomic_init(&team.runs[worker].next, count * worker / workers);
      team.runs[worker].end = count * (worker + 1) / workers;
    }
    host_parallel(call, work, workers, &team);
  } else {
    for (Size index = 0; index < count; index++) task(job, index, team.scratch);
  }
  give_back(call, team.scratch);
}

typedef struct {
  float *total;
  const float *parts;
  Size part_count;
  Size count;
} Parts;

enum { STRETCH = 1024, PARTS_AT_ONCE = 64 };

static void add_stretch(const void *context, Size index, float *some) {
  const Parts *job = context;
  Size start = index * STRETCH;
  Size count = least(STRETCH, job->count - start);
  // In two stages, since rounding errors grow with the length of a running total.
  for (Size first = 0; first < job->part_count; first += PARTS_AT_ONCE) {
    float *sums = first == 0 ? job->total + start : some;
    copy_floats(sums, job->parts + first * job->count + start, count);
    for (Size part = first + 1; part < least(first + PARTS_AT_ONCE, job->part_count); part++)
      add_floats(sums, job->parts + part * job->count + start, count);
    if (first > 0) add_floats(job->total + start, some, count);
  }
}

void add_parts(Call *call, float *total, const float *parts, Size part_count, Size count) {
  Parts job = {total, parts, part_count, count};
  run_tasks(call, add_stretch, &job, divide_up(count, STRETCH), count * part_count / 4, STRETCH);
}
