// A task packs a block of b, which stays in the second cache, and takes strips of a's rows across it.
//
// The order of each sum depends on the shapes alone, so the bits are the same for any number of threads.
#include "contraction.h"
#include "../core/functions.h"
#include "block.h"

enum {
  USUAL_DEPTH = CACHE_FLOATS / 512,
  MOST_DEPTH = 2 * USUAL_DEPTH,
  MOST_WIDTH = 1024,
  /** A side that is no longer leaves a product bound by memory. */
  SHORT = 128,
  STREAMED_HEIGHT = 12,
  /** How many rows of b are read side by side, which the processor must be able to follow. */
  STREAMED_DEPTH = 16,
  TASK_CYCLES = 50000,
  PACKED_FLOATS = CACHE_FLOATS * 9 / 16,
};

typedef struct {
  Contraction of;
  Size stack;
  Size height;
  Size width;
  Size depth;
  /** A deep product with a small result is summed in parts. Those, or a result to transpose, are finished later. */
  bool has_parts;
  Size parts;
  /** c, or its parts in one stack. */
  Matrices sums;
  Size part_depth;
  /** Of the rows. The tasks of each follow one another. */
  Size shares;
  Size block_height;
  Size block_width;
  Size block_depth;
  Size panel;
  bool packs_a;
  /** For so few rows of a that a copy of b would be most of the work. */
  bool streams_b;
  /** If it can run inside the tasks. */
  const Follower *follower;
} Job;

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
  /** Which block of b the thread has packed, from 1. */
  Size packed;
  _Alignas(64) Size b_columns[MOST_WIDTH];
  Size b_steps[MOST_DEPTH];
  Size a_steps[MOST_DEPTH];
  Size packed_steps[MOST_DEPTH];
  Size a_rows[BAND];
  Size c_rows[BAND];
} Tables;

static Size band_floats(const Job *job) {
  return BAND * job->block_depth + BAND / 6 * STRIP_GAP;
}

/** Copies the block's rows of a, and points it at the copy. */
static void pack_band(const Job *job, Block *block, Tables *tables, Size depth, float *packed) {
  Size room = job->block_depth;
  bool is_by_rows = depth == 1 || tables->a_steps[1] == tables->a_steps[0] + 1;
  if (job->packs_a) {
    Size strip = strip_for(job->panel);
    Size strip_floats = strip * room + STRIP_GAP;
    pack_strips(packed, strip, strip_floats, block->a + tables->a_rows[0], tables->a_steps, depth, block->height);
    for (Size first = 0; first < block->height; first += strip) {
      float *own = packed + first / strip * strip_floats;
      if (job->of.in_bfloat16) pair_halves(own, own, depth, strip);
      for (Size i = 0; i < strip; i++) tables->a_rows[first + i] = own - packed + i;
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

static bool is_run(const Axes *axes) {
  return axes->rank == 1 && (axes->strides[0] == 1 || axes->sizes[0] == 1);
}

/** A task's part of the product. */
typedef struct {
  /** Of b, and of its columns and its part. */
  Size block;
  Size matrix;
  Size part;
  Size column;
  Size width;
  Size first_row;
  Size end_row;
  Size first_step;
  Size end_step;
} Piece;

/** The last few may have no rows. */
static Size tasks_down(const Job *job) {
  return round_up(divide_up(job->height, job->block_height), job->shares);
}

static Piece piece_of(const Job *job, Size index) {
  Size across = divide_up(job->width, job->block_width);
  Size down = tasks_down(job);
  // Tasks with the same block of b follow one another. But the groups of a convolution share lines of the cache.
  Size each = down / job->shares;
  Size blocks = across * job->parts;
  Size row = job->stack == 1 ? index / (each * blocks) * each + index % each : index / across / job->stack % down;
  Size rest = job->stack == 1
                  ? index / each % blocks
                  : index / (across * job->stack * down) * across * job->stack + index % (across * job->stack);
  Piece piece = {.block = rest, .matrix = rest / across % job->stack, .part = rest / across / job->stack};
  piece.column = rest % across * job->block_width;
  piece.width = least(job->block_width, job->width - piece.column);
  piece.first_row = row * job->block_height;
  piece.end_row = least(piece.first_row + job->block_height, job->height);
  piece.first_step = piece.part * job->part_depth;
  piece.end_step = least(piece.first_step + job->part_depth, job->depth);
  return piece;
}

/** Whether the matrices' entries along one side follow one another in memory. */
static bool is_dense(const Axes *along, const Axes *across) {
  return along->rank == 1 && is_run(across) && along->strides[0] == across->sizes[0];
}

/**
 * A product with one long side and two short ones is bound by memory, and gains from fetching what comes next along
 * that side. Any other loses by it, since the fetches hold up those of b.
 */
static bool look_ahead(const Job *job, const Block *block, const float *a, const float *b, Size row, Size step,
                       Ahead *ahead) {
  const Contraction *of = &job->of;
  Size tiles = tiles_in(block);
  ahead[0] = ahead[1] = (Ahead){0};
  if (job->depth <= SHORT && is_dense(&of->a.rows, &of->a.columns)) {
    ahead[0] = paced((Ahead){.run = a + (row + BAND) * job->depth, .length = BAND * job->depth, .runs = 1}, tiles);
  } else if (job->height <= SHORT && job->width <= SHORT) {
    Size next = step + job->block_depth;
    // Each band fetches its share.
    Size first = next + job->block_depth * row / job->height;
    Size steps = next + job->block_depth * (row + block->height) / job->height - first;
    if (is_dense(&of->a.columns, &of->a.rows))
      ahead[0] = paced((Ahead){.run = a + first * job->height, .length = steps * job->height, .runs = 1}, tiles);
    if (is_dense(&of->b.rows, &of->b.columns))
      ahead[1] = paced((Ahead){.run = b + first * job->width, .length = steps * job->width, .runs = 1}, tiles);
  }
  return ahead[0].runs + ahead[1].runs > 0;
}

static void pack_block(const Job *job, Tables *tables, const float *b, Size step, Size depth, Size width,
                       float *packed) {
  list_offsets(&job->of.a.columns, step, depth, tables->a_steps);
  list_offsets(&job->of.b.rows, step, depth, tables->b_steps);
  if (job->of.packed_b)
    pack_widened(packed, job->panel, job->block_depth, job->of.packed_b, tables->b_steps, depth, tables->b_columns,
                 width);
  else
    pack_panels(packed, job->panel, job->block_depth, b, tables->b_steps, depth, tables->b_columns, width);
  for (Size first = 0; first < width && job->of.in_bfloat16; first += job->panel)
    pair_halves(packed + first * job->block_depth, packed + first * job->block_depth, depth, job->panel);
}

static void multiply_task(const void *context, Size index, float *scratch) {
  const Job *job = context;
  const Contraction *of = &job->of;
  Piece piece = piece_of(job, index);
  if (piece.first_row >= job->height) return;
  Tables *tables = (Tables *)scratch;
  float *packed_b = (float *)(tables + 1);
  float *packed_a = packed_b + job->block_depth * job->block_width;
  const float *a = of->a.data + offset_at(&of->a.stack, piece.matrix);
  const float *b = of->b.data + offset_at(&of->b.stack, piece.matrix);
  Block block = {
      .width = piece.width,
      .a_rows = tables->a_rows,
      .panel = job->panel,
      .c = job->sums.data + offset_at(&job->sums.stack, piece.part * job->stack + piece.matrix) + piece.column,
      .c_rows = tables->c_rows,
      .bias = of->bias && !job->has_parts ? of->bias + piece.matrix * job->width + piece.column : NULL,
      .has_pairs = of->in_bfloat16,
  };
  bool has_b = job->block_depth >= job->part_depth && tables->packed == piece.block + 1;
  tables->packed = piece.block + 1;
  if (!has_b) list_offsets(&of->b.columns, piece.column, block.width, tables->b_columns);
  bool copies_a = job->packs_a || of->in_bfloat16;
  if (copies_a && !has_b)
    list_multiples(tables->packed_steps, job->block_depth, job->packs_a ? strip_for(job->panel) : 1);

  // At least once, since a sum of no terms must be written too.
  for (Size step = piece.first_step; step == piece.first_step || step < piece.end_step; step += job->block_depth) {
    Size depth = least(job->block_depth, piece.end_step - step);
    // A whole vector may reach into b's next row, which the last one lacks.
    bool in_place = job->streams_b && step + depth < job->depth;
    block.b = in_place ? b + step * of->b.rows.strides[0] + piece.column : packed_b;
    block.b_panels = in_place ? job->panel : job->panel * job->block_depth;
    block.b_step = in_place ? of->b.rows.strides[0] : job->panel;
    if (in_place)
      list_offsets(&of->a.columns, step, depth, tables->a_steps);
    else if (!has_b)
      pack_block(job, tables, b, step, depth, block.width, packed_b);
    block.depth = of->in_bfloat16 ? divide_up(depth, 2) : depth;
    block.accumulates = step > piece.first_step;
    for (Size row = piece.first_row; row < piece.end_row; row += BAND) {
      block.height = least(BAND, piece.end_row - row);
      block.a = a;
      block.a_steps = tables->a_steps;
      list_offsets(&of->a.rows, row, block.height, tables->a_rows);
      list_offsets(&job->sums.rows, row, block.height, tables->c_rows);
      if (copies_a) pack_band(job, &block, tables, depth, packed_a);
      Ahead ahead[2];
      block.ahead = look_ahead(job, &block, a, b, row, step, ahead) ? ahead : NULL;
      multiply_block(&block);
      if (job->follower && step + depth >= piece.end_step)
        job->follower->run(job->follower->context, row, block.height, piece.column, piece.width,
                           packed_a + band_floats(job));
    }
  }
}

/** Merges axes that continue one another. */
static void simplify(Axes *axes) {
  int rank = 0;
  for (int axis = 0; axis < axes->rank; axis++) {
    Size size = axes->sizes[axis];
    if (size == 1) continue;
    bool continues = rank > 0 && axes->strides[rank - 1] == size * axes->strides[axis];
    axes->sizes[rank - continues] = continues ? axes->sizes[rank - 1] * size : size;
    axes->strides[rank - continues] = axes->strides[axis];
    rank += !continues;
  }
  if (rank == 0)
    *axes = one_axis(1, 1);
  else
    axes->rank = rank;
}

static Size parts_for(const Job *job) {
  Size result = job->stack * job->height * job->width;
  Size parts = 1;
  // Halving the depth must save more packing than it adds to the final sum.
  while (parts < 64 && job->depth / parts >= most(512, 8 * least(job->height, job->width)) &&
         2 * parts * result <= 1 << 20)
    parts *= 2;
  return parts;
}

static bool is_balanced(Size width, Size blocks, Size unit) {
  return round_up(divide_up(width, blocks), unit) * blocks * 7 <= round_up(width, LANES) * 8;
}

/** Divides the result until there are enough tasks, where that adds the least packing. */
static void choose_blocks(Job *job, int threads) {
  job->panel = panel_for(job->width);
  // If a is read across its rows, or is as large as all else, what a task touches between two uses must be little.
  bool is_stream =
      job->height <= SHORT && job->width <= SHORT && !is_run(&job->of.a.columns) && job->depth > USUAL_DEPTH;
  bool fits_whole = job->part_depth * round_up(job->width, job->panel) <= PACKED_FLOATS;
  job->block_depth = even_block(job->part_depth,
                                job->streams_b ? STREAMED_DEPTH
                                : is_stream    ? 64
                                : job->packs_a ? 256
                                : fits_whole   ? MOST_DEPTH
                                               : USUAL_DEPTH,
                                2);
  Size unit = job->panel;
  Size widest = least(PACKED_FLOATS / job->block_depth, MOST_WIDTH);
  // A follower works in chunks of two panels.
  bool fills_chunks = job->follower && job->width % (2 * PANEL) == 0;
  if (fills_chunks && is_balanced(job->width, divide_up(job->width, widest / (2 * PANEL) * 2 * PANEL), 2 * PANEL))
    unit *= 2;
  Size across = divide_up(job->width, widest / unit * unit);
  // Threads that write parts of the same rows fetch each other's lines, which costs a fifth where cores share no cache.
  // So each gets rows of its own, if those pay for its own copy of b.
  job->shares = job->stack == 1 && job->parts == 1 && job->height >= threads * 8 * LANES ? threads : 1;
  Size down = job->shares;
  Size strip = job->follower && job->follower->needs_whole_bands ? BAND : strip_for(job->panel);
  bool keeps_b = job->block_depth >= job->part_depth && job->stack == 1;
  Size ample_height = job->block_depth * least(job->width, widest) <= 8192 ? 240 : 960;
  for (;;) {
    job->block_width = round_up(divide_up(job->width, across), unit);
    job->block_height = round_up(divide_up(job->height, down), strip);
    Size tasks =
        job->parts * job->stack * divide_up(job->width, job->block_width) * divide_up(job->height, job->block_height);
    bool are_equal = is_balanced(job->width, across, unit);
    bool is_even = (tasks % threads == 0 && (are_equal || down % threads == 0)) || tasks >= 8 * threads;
    bool can_narrow = job->block_width > unit;
    if (threads > 1 && !keeps_b && tasks < 16 * threads && job->block_height >= 2 * ample_height)
      down *= 2;
    else if (is_even || (!can_narrow && job->block_height <= strip))
      break;
    else if (can_narrow && job->block_width * 2 > job->block_height && is_balanced(job->width, across + 1, unit))
      across++;
    else if (job->block_height > strip)
      down++;
    else
      across++;
  }
  // A thread keeps its packed block from one task to the next, so tasks can be short, for the others to take over.
  Size worth = round_up(divide_up(TASK_CYCLES, job->block_width / LANES * (job->block_depth / 2 + 4)), BAND);
  if (keeps_b && job->block_height > worth)
    job->block_height =
        job->follower && job->follower->needs_whole_bands ? worth : even_block(job->block_height, worth, strip);
}

bool contract(Call *call, const Contraction *of) {
  Job job = {.of = *of,
             .stack = count_of(&of->c.stack),
             .height = count_of(&of->c.rows),
             .width = count_of(&of->c.columns),
             .depth = count_of(&of->a.columns)};
  if (job.stack * job.height * job.width == 0) return true;
  Matrices *all[] = {&job.of.a, &job.of.b, &job.of.c};
  for (int at = 0; at < 3; at++) {
    simplify(&all[at]->rows);
    simplify(&all[at]->columns);
  }
  of = &job.of;
  job.part_depth = most(divide_up(job.depth, parts_for(&job)), 1);
  job.parts = most(divide_up(job.depth, job.part_depth), 1);
  job.has_parts = job.parts > 1 || !is_run(&of->c.columns);
  job.sums = of->c;
  job.follower = job.has_parts ? NULL : of->follower;
  if (job.has_parts) {
    Size each = job.height * job.width;
    job.sums = (Matrices){take_scratch(call, job.parts * job.stack * each), one_axis(job.parts * job.stack, each),
                          one_axis(job.height, job.width), one_axis(job.width, 1)};
  }
  Size cycles = job.stack * (job.height + 16) * divide_up(job.width, LANES) * (job.depth / 2 + 4);
  bool is_small = job.height <= SHORT && job.width <= SHORT;
  job.packs_a = is_run(&of->a.rows) && !is_run(&of->a.columns) && ((job.width > PANEL && !is_small) || of->in_bfloat16);
  job.streams_b = job.height <= STREAMED_HEIGHT && job.width > SHORT && job.depth > SHORT && !job.packs_a &&
                  !of->packed_b && !of->in_bfloat16 && is_run(&of->b.columns) && of->b.rows.rank == 1 &&
                  of->b.rows.strides[0] >= job.width;
  choose_blocks(&job, threads_for(call, cycles));
  Size tasks = job.parts * job.stack * divide_up(job.width, job.block_width) * tasks_down(&job);
  run_tasks(call, multiply_task, &job, tasks, cycles,
            sizeof(Tables) / sizeof(float) + job.block_depth * job.block_width + band_floats(&job) +
                (job.follower ? job.follower->room_floats : 0));
  if (!job.has_parts) return true;
  finish_parts(call, &of->c, job.sums.data, job.parts, of->bias);
  give_back(call, job.sums.data);
  return false;
}

typedef struct {
  const Matrices *c;
  float *parts;
  Size part_count;
  const float *bias;
  Size height;
  Size width;
  Size part_floats;
  Size rows_in_a_task;
} Finish;

static void finish_rows(const void *context, Size index, float *scratch) {
  const Finish *job = context;
  const Matrices *c = job->c;
  Size down = divide_up(job->height, job->rows_in_a_task);
  Size matrix = index / down;
  Size row = index % down * job->rows_in_a_task;
  Size height = least(job->rows_in_a_task, job->height - row);
  float *sums = job->parts + (matrix * job->height + row) * job->width;
  for (Size part = 1; part < job->part_count; part++)
    add_floats(sums, sums + part * job->part_floats, height * job->width);
  float *to = c->data + offset_at(&c->stack, matrix);
  if (is_run(&c->columns)) {
    for (Size i = 0; i < height; i++) {
      float *into = to + offset_at(&c->rows, row + i);
      copy_floats(into, sums + i * job->width, job->width);
      if (job->bias) add_floats(into, job->bias + matrix * job->width, job->width);
    }
  } else {
    transpose_floats(to + row, c->columns.strides[0], sums, job->width, height, job->width);
    for (Size j = 0; j < job->width && job->bias; j++)
      add_floats(to + row + j * c->columns.strides[0], job->bias + matrix * job->height + row, height);
  }
}

void finish_parts(Call *call, const Matrices *c, float *parts, Size part_count, const float *bias) {
  Finish job = {c, parts, part_count, bias, count_of(&c->rows), count_of(&c->columns), 0, 0};
  // Transposed, a task's rows are the runs that it writes.
  job.rows_in_a_task = is_run(&c->columns) ? divide_up(4096, job.width) : even_block(job.height / 2 + 1, 128, LANES);
  Size stack = count_of(&c->stack);
  job.part_floats = stack * job.height * job.width;
  run_tasks(call, finish_rows, &job, stack * divide_up(job.height, job.rows_in_a_task),
            job.part_floats * (part_count + 2) / 4, 0);
}
