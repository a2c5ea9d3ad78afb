// For [outer, rows, width], the sum over the rows and that of their squared distances from their mean: [outer, width].
//
// Memory is crossed once. Each block is centred on its own mean while it is in the cache, and blocks are then joined
// by Chan's formula, so a large mean costs no digits.
#include "../core/kernels.h"

enum { BLOCK_FLOATS = 16384, LEAST_ROWS = 64, MOST_ROWS = 512, COLUMNS = 4 * LANES };

typedef struct {
  Size outer;
  Size rows;
  Size width;
  const float *x;
  Size rows_in_a_block;
  Size blocks;
  /** [outer, blocks, 3, width]: a rounded mean, the sum of the distances from that, and the sum of their squares. */
  float *parts;
  float *sums;
  float *squares;
} Job;

INLINE void measure_columns(const float *x, Size rows, Size width, Size lanes, int vectors, float *part) {
  Floats centres[4] = {0};
  Floats rests[4] = {0};
  Floats sums[4] = {0};
  for (Size row = 0; row < rows; row++)
    UNROLLED for (int at = 0; at < vectors; at++) centres[at] +=
        load_first(x + row * width + at * LANES, at < vectors - 1 ? LANES : lanes);
  UNROLLED for (int at = 0; at < vectors; at++) centres[at] /= (float)rows;
  for (Size row = 0; row < rows; row++) {
    UNROLLED for (int at = 0; at < vectors; at++) {
      __builtin_prefetch(x + (rows + row) * width + at * LANES, 0, 2);
      Floats distance = load_first(x + row * width + at * LANES, at < vectors - 1 ? LANES : lanes) - centres[at];
      rests[at] += distance;
      sums[at] = multiply_add(distance, distance, sums[at]);
    }
  }
  UNROLLED for (int at = 0; at < vectors; at++) {
    Size own = at < vectors - 1 ? LANES : lanes;
    store_first(part + at * LANES, centres[at], own);
    store_first(part + width + at * LANES, keep(rests[at] == rests[at], rests[at]), own);
    store_first(part + 2 * width + at * LANES, sums[at], own);
  }
}

static void measure_block(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size width = job->width;
  Size first = index % job->blocks * job->rows_in_a_block;
  Size rows = least(job->rows_in_a_block, job->rows - first);
  const float *x = job->x + (index / job->blocks * job->rows + first) * width;
  float *part = job->parts + index * 3 * width;
  for (Size at = 0; at < width; at += COLUMNS) {
    Size vectors = divide_up(least(width - at, COLUMNS), LANES);
    Size lanes = width - at - (vectors - 1) * LANES;
    if (vectors == 1)
      measure_columns(x + at, rows, width, lanes, 1, part + at);
    else if (vectors == 2)
      measure_columns(x + at, rows, width, lanes, 2, part + at);
    else if (vectors == 3)
      measure_columns(x + at, rows, width, lanes, 3, part + at);
    else
      measure_columns(x + at, rows, width, lanes, 4, part + at);
  }
}

typedef double Doubles __attribute__((vector_size(8 * LANES)));

// No function can return a vector that is wider than a register.
#define WIDENED(row) __builtin_convertvector(load_first(parts + (row)*width, width - at), Doubles)

static void join_blocks(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size width = job->width;
  Size outer = index / divide_up(width, LANES);
  Size at = index % divide_up(width, LANES) * LANES;
  const float *parts = job->parts + outer * job->blocks * 3 * width + at;
  Doubles sum = {0};
  Doubles squares = {0};
  for (Size block = 0; block < job->blocks; block++) {
    double rows = least(job->rows_in_a_block, job->rows - block * job->rows_in_a_block);
    sum += rows * WIDENED(3 * block) + WIDENED(3 * block + 1);
  }
  Doubles mean = sum / (double)job->rows;
  for (Size block = 0; block < job->blocks; block++) {
    double rows = least(job->rows_in_a_block, job->rows - block * job->rows_in_a_block);
    Doubles shift = WIDENED(3 * block) - mean;
    squares += shift * (rows * shift + 2 * WIDENED(3 * block + 1)) + WIDENED(3 * block + 2);
  }
  store_first(job->sums + outer * width + at, __builtin_convertvector(sum, Floats), width - at);
  store_first(job->squares + outer * width + at, __builtin_convertvector(squares, Floats), width - at);
}

void moments(Call *call) {
  Axes shape = take_shape(call, 3);
  require(call, shape.rank == 3, "moments take three axes");
  Job job = {.outer = shape.sizes[0], .rows = shape.sizes[1], .width = shape.sizes[2]};
  job.x = take_input(call, FLOAT32, count_of(&shape));
  job.sums = take_output(call, FLOAT32, job.outer * job.width);
  job.squares = take_output(call, FLOAT32, job.outer * job.width);
  job.rows_in_a_block = even_block(job.rows, least(most(BLOCK_FLOATS / job.width, LEAST_ROWS), MOST_ROWS), 1);
  job.blocks = divide_up(job.rows, job.rows_in_a_block);
  job.parts = take_scratch(call, job.outer * job.blocks * 3 * job.width);
  run_tasks(call, measure_block, &job, job.outer * job.blocks, count_of(&shape) / 2, 0);
  run_tasks(call, join_blocks, &job, job.outer * divide_up(job.width, LANES), job.outer * job.blocks * job.width * 2,
            0);
}
