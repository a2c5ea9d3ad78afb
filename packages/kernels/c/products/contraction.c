// A task packs a block of b, which stays in the second cache, and takes strips of a's rows across it.
//
// The order of each sum depends on the shapes alone, so the bits are the same for any number of threads.
#include "contraction.h"
#include "../core/functions.h"
#include "block.h"

enum {
  MOST_DEPTH = CACHE_FLOATS / 512,
  MOST_WIDTH = 1024,
  PACKED_FLOATS = CACHE_FLOATS / 2,
  /** Rows whose offsets are listed, or that are packed, at a time. */
  BAND = 2 * STRIPS,
};

typedef struct {
  Contraction of;
  Size stack;
  Size height;
  Size width;
  Size depth;
  /** A deep product with a small result is summed in parts, which go here: [parts, stack, height, width]. */
  Size parts;
  float *partial;
  Size part_depth;
  Size block_height;
  Size block_width;
  Size block_depth;
  Size panel;
  bool packs_a;
} Job;

/** Rows that lie side by side, each of whose steps is in another line of the cache, become [strip][depth][rows]. */
static void pack_strips(float *to, Size strip, Size depth_room, const float *from, const Size *steps, Size depth,
                        Size height) {
  for (Size k = 0; k < depth; k++) {
    const float *row = from + steps[k];
    const float *ahead = from + steps[least(k + 8, depth - 1)];
    for (Size i = 0; i < height + 15; i += 16) __builtin_prefetch(ahead + i);
    float *into = to + k * strip;
    Size i = 0;
    if (strip == 6) {
      for (; i + 6 <= height; i += 6) memcpy(into + i * depth_room, row + i, 6 * sizeof(float));
    } else {
      for (; i + 8 <= height; i += 8) memcpy(into + i * depth_room, row + i, 8 * sizeof(float));
    }
    for (Size rest = i; rest < height; rest++) into[i * depth_room + rest - i] = row[rest];
  }
}

/** Merges the second half of [depth, width] into the first, as pairs of bfloat16s. */
static void pair_halves(float *to, const float *from, Size depth, Size width) {
  Size half = divide_up(depth, 2) * width;
  for (Size at = 0; at < half; at += LANES) {
    Words low = (Words)to_bfloat16(load_first(from + at, half - at));
    Words high = (Words)to_bfloat16(load_first(from + half + at, most(depth * width - half - at, 0)));
    store_first(to + at, (Floats)(high | low >> 16), half - at);
  }
}

typedef struct {
  Size b_columns[MOST_WIDTH];
  Size b_steps[MOST_DEPTH];
  Size a_steps[MOST_DEPTH];
  Size packed_steps[MOST_DEPTH];
  Size a_rows[BAND];
  Size c_rows[BAND];
} Tables;

/** Copies the block's rows of a, and points it at the copy. */
static void pack_band(const Job *job, Block *block, Tables *tables, Size depth, float *packed) {
  Size room = job->block_depth;
  bool is_by_rows = depth == 1 || tables->a_steps[1] == tables->a_steps[0] + 1;
  if (job->packs_a) {
    Size strip = strip_for(job->panel);
    pack_strips(packed, strip, room, block->a + tables->a_rows[0], tables->a_steps, depth, block->height);
    for (Size i = 0; i < block->height; i += strip) {
      if (job->of.in_bfloat16) pair_halves(packed + i * room, packed + i * room, depth, strip);
      for (Size at = 0; at < strip; at++) tables->a_rows[i + at] = i * room + at;
    }
  } else {
    for (Size i = 0; i < block->height; i++) {
      const float *row = block->a + tables->a_rows[i];
      float *into = packed + i * room;
      for (Size k = 0; k < depth && !is_by_rows; k++) into[k] = row[tables->a_steps[k]];
      pair_halves(into, is_by_rows ? row + tables->a_steps[0] : into, depth, 1);
      tables->a_rows[i] = i * room;
    }
  }
  block->a = packed;
  block->a_steps = tables->packed_steps;
}

static void multiply_task(const void *context, Size index, float *scratch) {
  const Job *job = context;
  const Contraction *of = &job->of;
  Size across = divide_up(job->width, job->block_width);
  Size down = divide_up(job->height, job->block_height);
  // The groups of a convolution share lines of the cache, so they follow one another.
  Size column = index % across * job->block_width;
  Size matrix = index / across % job->stack;
  Size first_row = index / across / job->stack % down * job->block_height;
  Size part = index / across / job->stack / down;
  Size end_row = least(first_row + job->block_height, job->height);
  Size first_step = part * job->part_depth;
  Size end_step = least(first_step + job->part_depth, job->depth);

  Tables *tables = (Tables *)scratch;
  float *packed_b = (float *)(tables + 1);
  float *packed_a = packed_b + job->block_depth * job->block_width;
  const float *a = of->a.data + offset_at(&of->a.stack, matrix);
  const float *b = of->b.data + offset_at(&of->b.stack, matrix);
  Axes partial_rows = one_axis(job->height, job->width);
  Block block = {
      .width = least(job->block_width, job->width - column),
      .a_rows = tables->a_rows,
      .b = packed_b,
      .panel = job->panel,
      .b_panels = job->panel * job->block_depth,
      .b_step = job->panel,
      .c = column + (job->partial ? job->partial + (part * job->stack + matrix) * job->height * job->width
                                  : of->c.data + offset_at(&of->c.stack, matrix)),
      .c_rows = tables->c_rows,
      .bias = of->bias && !job->partial ? of->bias + matrix * job->width + column : NULL,
      .has_pairs = of->in_bfloat16,
  };
  list_offsets(&of->b.columns, column, block.width, tables->b_columns);
  bool copies_a = job->packs_a || of->in_bfloat16;
  if (copies_a) list_multiples(tables->packed_steps, job->block_depth, job->packs_a ? strip_for(job->panel) : 1);

  // At least once, since a sum of no terms must be written too.
  for (Size step = first_step; step == first_step || step < end_step; step += job->block_depth) {
    Size depth = least(job->block_depth, end_step - step);
    list_offsets(&of->a.columns, step, depth, tables->a_steps);
    list_offsets(&of->b.rows, step, depth, tables->b_steps);
    pack_panels(packed_b, job->panel, job->block_depth, b, tables->b_steps, depth, tables->b_columns, block.width);
    for (Size first = 0; first < block.width && of->in_bfloat16; first += job->panel)
      pair_halves(packed_b + first * job->block_depth, packed_b + first * job->block_depth, depth, job->panel);
    block.depth = of->in_bfloat16 ? divide_up(depth, 2) : depth;
    block.accumulates = step > first_step;
    for (Size row = first_row; row < end_row; row += BAND) {
      block.height = least(BAND, end_row - row);
      block.a = a;
      block.a_steps = tables->a_steps;
      list_offsets(&of->a.rows, row, block.height, tables->a_rows);
      list_offsets(job->partial ? &partial_rows : &of->c.rows, row, block.height, tables->c_rows);
      if (copies_a) pack_band(job, &block, tables, depth, packed_a);
      multiply_block(&block);
    }
  }
}

static bool is_run(const Axes *axes) {
  return axes->rank == 1 && (axes->strides[0] == 1 || axes->sizes[0] == 1);
}

static Size parts_for(const Job *job) {
  Size result = job->stack * job->height * job->width;
  Size parts = 1;
  // Halving the depth must save more packing than it adds to the final sum.
  while (parts < 64 && job->depth / parts >= most(512, 2 * least(job->height, job->width)) &&
         2 * parts * result <= 1 << 20)
    parts *= 2;
  return parts;
}

/** Divides the result until there are enough tasks, where that adds the least packing. */
static void choose_blocks(Job *job, int threads) {
  job->panel = panel_for(job->width);
  job->block_depth = even_block(job->part_depth, MOST_DEPTH, 2);
  Size widest = least(PACKED_FLOATS / job->block_depth, MOST_WIDTH) / job->panel * job->panel;
  Size across = divide_up(job->width, widest);
  Size down = 1;
  Size strip = strip_for(job->panel);
  // A shallow product is bound by memory, and its b is soon packed.
  Size ample_height = job->block_depth * least(job->width, widest) <= 8192 ? 240 : 960;
  for (;;) {
    job->block_width = round_up(divide_up(job->width, across), job->panel);
    job->block_height = round_up(divide_up(job->height, down), strip);
    Size tasks =
        job->parts * job->stack * divide_up(job->width, job->block_width) * divide_up(job->height, job->block_height);
    bool is_even = tasks % threads == 0 || tasks >= 8 * threads;
    bool can_narrow = job->block_width > job->panel;
    if (threads > 1 && tasks < 16 * threads && job->block_height >= 2 * ample_height)
      down *= 2;
    else if (is_even || (!can_narrow && job->block_height <= strip))
      return;
    else if (can_narrow && job->block_width * 2 > job->block_height)
      across++;
    else
      down++;
  }
}

void contract(Call *call, const Contraction *of) {
  Job job = {.of = *of,
             .stack = count_of(&of->c.stack),
             .height = count_of(&of->c.rows),
             .width = count_of(&of->c.columns),
             .depth = count_of(&of->a.columns)};
  if (job.stack * job.height * job.width == 0) return;
  job.part_depth = most(divide_up(job.depth, parts_for(&job)), 1);
  job.parts = most(divide_up(job.depth, job.part_depth), 1);
  Size result = job.stack * job.height * job.width;
  if (job.parts > 1 || !is_run(&of->c.columns)) job.partial = take_scratch(call, job.parts * result);
  Size cycles = job.stack * (job.height + 16) * divide_up(job.width, LANES) * (job.depth / 2 + 4);
  choose_blocks(&job, threads_for(call, cycles));
  job.packs_a = is_run(&of->a.rows) && !is_run(&of->a.columns) && (job.block_width > job.panel || of->in_bfloat16);

  Size tasks = job.parts * job.stack * divide_up(job.width, job.block_width) * divide_up(job.height, job.block_height);
  run_tasks(call, multiply_task, &job, tasks, cycles,
            sizeof(Tables) / sizeof(float) + job.block_depth * (job.block_width + BAND));
  if (!job.partial) return;
  finish_parts(call, &of->c, job.partial, job.parts, of->bias);
  give_back(call, job.partial);
}

typedef struct {
  const Matrices *c;
  float *parts;
  Size part_count;
  const float *bias;
  Size height;
  Size width;
  Size part_floats;
} Finish;

enum { FINISHED_ROWS = 32 };

static void finish_rows(const void *context, Size index, float *scratch) {
  const Finish *job = context;
  const Matrices *c = job->c;
  Size down = divide_up(job->height, FINISHED_ROWS);
  Size matrix = index / down;
  Size row = index % down * FINISHED_ROWS;
  Size height = least(FINISHED_ROWS, job->height - row);
  float *sums = job->parts + (matrix * job->height + row) * job->width;
  for (Size part = 1; part < job->part_count; part++)
    add_floats(sums, sums + part * job->part_floats, height * job->width);
  for (Size i = 0; i < height && job->bias; i++)
    add_floats(sums + i * job->width, job->bias + matrix * job->width, job->width);
  float *to = c->data + offset_at(&c->stack, matrix);
  if (!is_run(&c->columns)) {
    transpose_floats(to + row, c->columns.strides[0], sums, job->width, height, job->width);
    return;
  }
  for (Size i = 0; i < height; i++) copy_floats(to + offset_at(&c->rows, row + i), sums + i * job->width, job->width);
}

void finish_parts(Call *call, const Matrices *c, float *parts, Size part_count, const float *bias) {
  Finish job = {c, parts, part_count, bias, count_of(&c->rows), count_of(&c->columns), 0};
  Size stack = count_of(&c->stack);
  job.part_floats = stack * job.height * job.width;
  run_tasks(call, finish_rows, &job, stack * divide_up(job.height, FINISHED_ROWS),
            job.part_floats * (part_count + 2) / 4, 0);
}
