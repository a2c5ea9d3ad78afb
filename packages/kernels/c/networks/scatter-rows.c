// An embedding's gradient: zeros [outer, height, width], with each row of [outer, count, width] added at its index.
//
// A task owns a band of the table, and adds its rows in the order in which they are given.
#include "../core/kernels.h"

enum { BAND_FLOATS = 65536, MOST_BANDS = 64 };

typedef struct {
  Size height;
  Size width;
  Size count;
  const int64_t *indices;
  const float *rows;
  float *table;
  Size bands;
} Job;

static void fill_band(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size outer = index / job->bands;
  Size first = job->height * (index % job->bands) / job->bands;
  Size end = job->height * (index % job->bands + 1) / job->bands;
  float *table = job->table + outer * job->height * job->width;
  memset(table + first * job->width, 0, (end - first) * job->width * sizeof(float));
  for (Size at = 0; at < job->count; at++) {
    if (job->indices[at] < first || job->indices[at] >= end) continue;
    add_floats(table + job->indices[at] * job->width, job->rows + (outer * job->count + at) * job->width, job->width);
  }
}

void scatter_rows(Call *call) {
  Axes shape = take_shape(call, 3);
  require(call, shape.rank == 3, "a table has three axes");
  Size outer = shape.sizes[0];
  Job job = {.height = shape.sizes[1], .width = shape.sizes[2], .count = take_size(call)};
  job.indices = take_input(call, INT64, job.count);
  job.rows = take_input(call, FLOAT32, times(call, outer * job.width, job.count));
  job.table = take_output(call, FLOAT32, count_of(&shape));
  for (Size at = 0; at < job.count; at++)
    require(call, job.indices[at] >= 0 && job.indices[at] < job.height, "an index is out of range");
  // Each band reads all the indices, which must cost less than the rows do.
  Size floats = (job.height + job.count) * job.width;
  job.bands =
      least(least(divide_up(floats, BAND_FLOATS), job.height), least(MOST_BANDS, floats / (job.count + 1) / 4 + 1));
  run_tasks(call, fill_band, &job, outer * job.bands, outer * floats, 0);
}
