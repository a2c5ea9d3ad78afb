// 3×3 and 5×5 convolutions with a stride of 1, as a product for each of the 36 points of transforms.h.
#include "../products/block.h"
#include "convolution.h"
#include "transforms.h"
#include <stdatomic.h>

enum {
  /** What the transformed values of one task may fill. */
  ROOM = CACHE_FLOATS / 2 / POINTS,
  MOST_TILES = 96,
  MOST_DEPTH = 256,
  /** How many source channels of the weights are transformed at a time. */
  WEIGHT_ROWS = 32,
  MOST_TAPS = 25,
};

static Tiles tiles_of(const Window *w, bool is_transposed) {
  Tiles tiles = {.kernel = w->down.kernel, .step = SIDE + 1 - w->down.kernel};
  tiles.down = divide_up(is_transposed ? w->down.image : w->down.result, tiles.step);
  tiles.across = divide_up(is_transposed ? w->across.image : w->across.result, tiles.step);
  tiles.count = w->batch * tiles.down * tiles.across;
  tiles.top = is_transposed ? w->down.padding + 1 - tiles.kernel : -w->down.padding;
  tiles.left = is_transposed ? w->across.padding + 1 - tiles.kernel : -w->across.padding;
  return tiles;
}

/** By rough cycles, in which a multiply-add of a vector takes 0.6, and transforming a vector of a tile 200. */
bool winograd_pays(const Window *w, bool is_transposed) {
  const Slide *down = &w->down;
  const Slide *across = &w->across;
  if (down->kernel != across->kernel || (down->kernel != 3 && down->kernel != 5)) return false;
  if (down->stride * across->stride != 1 || down->dilation * across->dilation != 1) return false;
  double sources = (is_transposed ? w->result_channels : w->image_channels) / w->groups;
  double vectors = divide_up((is_transposed ? w->image_channels : w->result_channels) / w->groups, LANES);
  Sweep rows = sweep_of(down, is_transposed, 0);
  Sweep columns = sweep_of(across, is_transposed, 0);
  double direct = (0.6 * w->batch * rows.count * columns.count + 5) * rows.taps * columns.taps * sources * vectors;
  double transforms = 200.0 * (divide_up(sources, LANES) + vectors);
  return tiles_of(w, is_transposed).count * (0.7 * POINTS * sources * vectors + transforms) + 200 * sources * vectors <
         direct;
}

/** [rows, depth] by [depth, columns] at each point. With `is_transposed`, a is [depth, rows]. */
static void multiply_points(Points a, bool is_transposed, Points b, Points c, Size rows, Size depth, Size columns,
                            bool accumulates) {
  Size a_rows[MOST_TILES];
  Size a_steps[MOST_DEPTH];
  Size c_rows[MOST_TILES];
  list_multiples(a_rows, rows, is_transposed ? 1 : a.row);
  list_multiples(a_steps, depth, is_transposed ? a.row : 1);
  list_multiples(c_rows, rows, c.row);
  Block block = {rows,  columns, depth,  a.data,      a_rows, a_steps, b.data, panel_for(columns), panel_for(columns),
                 b.row, c.data,  c_rows, accumulates, NULL,   false};
  for (int point = 0; point < POINTS; point++, block.a += a.point, block.b += b.point, block.c += c.point)
    multiply_block(&block);
}

typedef struct {
  const Convolution *of;
  Tiles tiles;
  Matrices weights;
  /** Of one group. */
  Size sources;
  Size targets;
  Size panel;
  Size panels;
  /** A task has so many tiles, and one of so many shares of the panels. */
  Size tiles_in_a_task;
  Size shares;
  /** [group][panel] of transformed weights. If few tasks need them, each transforms its own as it goes. */
  Points shared;
  _Atomic bool *is_flawed;
} Job;

static void transform_panel(const Job *job, Size group, Size panel, Size first_row, Size rows, Points to,
                            float *plain) {
  Size taps = taps_of(&job->of->window);
  Size columns = least(job->panel, job->targets - panel * job->panel);
  Size steps[WEIGHT_ROWS * MOST_TAPS];
  Size offsets[PANEL];
  list_offsets(&job->weights.rows, first_row * taps, rows * taps, steps);
  list_offsets(&job->weights.columns, panel * job->panel, columns, offsets);
  pack_panel(plain, job->panel, job->weights.data + offset_at(&job->weights.stack, group), steps, rows * taps, offsets,
             columns);
  transform_weights(job->tiles.kernel, job->of->is_transposed, plain, job->panel, rows, columns, to);
}

static Points shared_weights(const Job *job, Size group, Size panel, Size row) {
  Points points = job->shared;
  points.data += (group * job->panels + panel) * floats_of(points) + row * points.row;
  return points;
}

static void share_weights(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size blocks = divide_up(job->sources, WEIGHT_ROWS);
  Size row = index % blocks * WEIGHT_ROWS;
  Size panel = index / blocks % job->panels;
  Size group = index / blocks / job->panels;
  transform_panel(job, group, panel, row, least(WEIGHT_ROWS, job->sources - row),
                  shared_weights(job, group, panel, row), scratch);
}

typedef struct {
  Points windows;
  Points results;
  Points weights;
  float *plain;
  Size floats;
} Room;

static Room room_for(const Job *job, float *scratch) {
  Points windows = points_for(scratch, job->tiles_in_a_task, row_pitch(round_up(job->sources, LANES)));
  Room room = {windows, points_for(scratch, job->tiles_in_a_task, job->panel),
               points_for(scratch, WEIGHT_ROWS, job->panel), scratch, 0};
  Size before_weights = floats_of(room.windows) + floats_of(room.results);
  room.floats =
      before_weights + (job->shared.data ? 0 : floats_of(room.weights) + WEIGHT_ROWS * MOST_TAPS * job->panel);
  if (!scratch) return room;
  room.results.data += floats_of(room.windows);
  room.weights.data += before_weights;
  room.plain += before_weights + floats_of(room.weights);
  return room;
}

static void convolve_tiles(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size groups = job->of->window.groups;
  Size share = index % job->shares;
  Size group = index / job->shares % groups;
  Size first_tile = index / job->shares / groups * job->tiles_in_a_task;
  Size tiles = least(job->tiles_in_a_task, job->tiles.count - first_tile);
  Room room = room_for(job, scratch);
  transform_windows(&job->tiles, &job->of->source, (Patch){first_tile, tiles, group * job->sources, job->sources},
                    room.windows);

  Size depth = job->shared.data ? even_block(job->sources, MOST_DEPTH, 1) : WEIGHT_ROWS;
  for (Size panel = job->panels * share / job->shares; panel < job->panels * (share + 1) / job->shares; panel++) {
    Size columns = least(job->panel, job->targets - panel * job->panel);
    for (Size row = 0; row < job->sources; row += depth) {
      Size rows = least(depth, job->sources - row);
      if (!job->shared.data) transform_panel(job, group, panel, row, rows, room.weights, room.plain);
      Points windows = {room.windows.data + row, room.windows.point, room.windows.row};
      multiply_points(windows, false, job->shared.data ? shared_weights(job, group, panel, row) : room.weights,
                      room.results, tiles, rows, columns, row > 0);
    }
    Patch patch = {first_tile, tiles, group * job->targets + panel * job->panel, columns};
    if (!recover_results(&job->tiles, room.results, job->of->bias, patch, &job->of->target)) *job->is_flawed = true;
  }
}

bool winograd(Call *call, const Convolution *of) {
  const Window *w = &of->window;
  _Atomic bool is_flawed = false;
  Job job = {.of = of,
             .tiles = tiles_of(w, of->is_transposed),
             .weights = weight_matrices(of),
             .sources = of->source.channels / w->groups,
             .targets = of->target.channels / w->groups,
             .is_flawed = &is_flawed};
  job.panel = panel_for(job.targets);
  job.panels = divide_up(job.targets, job.panel);
  Size weight_vectors = w->groups * job.sources * divide_up(job.targets, LANES);
  Size cycles = job.tiles.count * (POINTS / 2 * weight_vectors + 10 * (of->source.channels + of->target.channels));
  // Weights that do not stay in the cache are fetched again for each task, which more tiles must repay.
  bool are_weights_large = job.sources * job.targets > ROOM;
  Size limit = are_weights_large ? 2 * STRIPS
                                 : least(most(ROOM / 2 / (job.sources + job.panel) / STRIPS, 1) * STRIPS, MOST_TILES);
  job.tiles_in_a_task = even_block(job.tiles.count, limit, strip_for(job.panel));
  Size blocks = divide_up(job.tiles.count, job.tiles_in_a_task);
  if (blocks > 2 || !are_weights_large) {
    job.shared = points_for(NULL, job.sources, job.panel);
    job.shared.data = take_scratch(call, w->groups * job.panels * floats_of(job.shared));
    Size count = w->groups * job.panels * divide_up(job.sources, WEIGHT_ROWS);
    run_tasks(call, share_weights, &job, count, 150 * weight_vectors, WEIGHT_ROWS * taps_of(w) * job.panel);
  }
  Size threads = threads_for(call, cycles);
  blocks *= w->groups;
  for (job.shares = 1;
       job.shares < job.panels && blocks * job.shares % threads != 0 && blocks * job.shares < 6 * threads;)
    job.shares++;
  run_tasks(call, convolve_tiles, &job, blocks * job.shares, cycles, room_for(&job, NULL).floats);
  if (job.shared.data) give_back(call, job.shared.data);
  return !is_flawed;
}

typedef struct {
  const WeightGradient *of;
  Tiles tiles;
  Size sources;
  Size targets;
  /** A task sums a block of the gradient over one part of the tiles, a few of those at a time. */
  Size rows;
  Size columns;
  Size parts;
  Size tiles_at_once;
  /** [parts, groups, (source, tap), target] */
  float *partial;
  _Atomic bool *is_flawed;
} GradientJob;

static void correlate_tiles(const void *context, Size index, float *scratch) {
  const GradientJob *job = context;
  Size groups = job->of->window.groups;
  Size across = divide_up(job->targets, job->columns);
  Size down = divide_up(job->sources, job->rows);
  Size column = index % across * job->columns;
  Size row = index / across % down * job->rows;
  Size group = index / across / down % groups;
  Size part = index / across / down / groups;
  Size rows = least(job->rows, job->sources - row);
  Size columns = least(job->columns, job->targets - column);
  Points windows = points_for(scratch, job->tiles_at_once, job->rows);
  Points upstream = points_for(windows.data + floats_of(windows), job->tiles_at_once, job->columns);
  Points sums = points_for(upstream.data + floats_of(upstream), job->rows, job->columns);

  Size first = job->tiles.count * part / job->parts;
  Size end = job->tiles.count * (part + 1) / job->parts;
  Size step = even_block(end - first, job->tiles_at_once, 1);
  for (Size tile = first; tile < end; tile += step) {
    Size tiles = least(step, end - tile);
    transform_windows(&job->tiles, &job->of->images, (Patch){tile, tiles, group * job->sources + row, rows}, windows);
    transform_results(&job->tiles, &job->of->upstream, (Patch){tile, tiles, group * job->targets + column, columns},
                      upstream);
    multiply_points(windows, true, upstream, sums, rows, tiles, columns, tile > first);
  }
  Size taps = taps_of(&job->of->window);
  float *to = job->partial + ((part * groups + group) * job->sources + row) * taps * job->targets + column;
  if (!recover_weights(job->tiles.kernel, sums, rows, columns, to, job->targets)) *job->is_flawed = true;
}

bool winograd_weight_gradient(Call *call, const WeightGradient *of) {
  const Window *w = &of->window;
  _Atomic bool is_flawed = false;
  GradientJob job = {.of = of,
                     .tiles = tiles_of(w, false),
                     .sources = w->image_channels / w->groups,
                     .targets = w->result_channels / w->groups,
                     .is_flawed = &is_flawed};
  job.columns = even_block(job.targets, 64, LANES);
  job.rows = even_block(job.sources, ROOM > 2048 ? 64 : 32, LANES);
  job.tiles_at_once = job.rows + job.columns <= 48 ? 48 : 24;
  Size blocks = w->groups * divide_up(job.sources, job.rows) * divide_up(job.targets, job.columns);
  for (job.parts = 1; blocks * job.parts < 32 && job.tiles.count / job.parts >= 256;) job.parts *= 2;
  if (blocks * job.parts % 2 == 1 && job.tiles.count >= 32) job.parts *= 2;
  Size floats = w->groups * job.sources * taps_of(w) * job.targets;
  job.partial = take_scratch(call, job.parts * floats);
  Size cycles = job.tiles.count * (POINTS / 2 * w->groups * job.sources * divide_up(job.targets, LANES) +
                                   10 * (w->image_channels + w->result_channels));
  Size room = floats_of(points_for(NULL, job.tiles_at_once, job.rows)) +
              floats_of(points_for(NULL, job.tiles_at_once, job.columns)) +
              floats_of(points_for(NULL, job.rows, job.columns));
  run_tasks(call, correlate_tiles, &job, blocks * job.parts, cycles, room);
  Matrices gradient = gradient_matrices(of);
  finish_parts(call, &gradient, job.partial, job.parts, NULL);
  give_back(call, job.partial);
  return !is_flawed;
}
