// 3×3 and 5×5 convolutions with a stride of 1, as a product for each of the 36 points of transforms.h.
#include "../products/block.h"
#include "convolution.h"
#include "transforms.h"
#include <stdatomic.h>

enum {
  /** What the transformed values of one task may fill. */
  ROOM = CACHE_FLOATS / 2 / POINTS,
  TILES_TO_SUM = 16,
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

/** Weights that do not stay in the cache are fetched again for each task, which more tiles must repay. */
static bool are_weights_large(const Job *job) {
  return job->sources * job->targets > 64 * 64;
}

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
  points.data += (group * job->panels + panel) * points.floats + row * points.row;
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

/** The plain weights that `transform_panel` reads. */
static Ahead weights_ahead(const Job *job, Size group, Size panel, Size row) {
  const Matrices *weights = &job->weights;
  Size rows = least(WEIGHT_ROWS, job->sources - row);
  Size columns = least(job->panel, job->targets - panel * job->panel);
  Size down = weights->rows.strides[0];
  Size across = weights->columns.strides[0];
  const float *first = weights->data + offset_at(&weights->stack, group) + row * down + panel * job->panel * across;
  if (job->of->is_transposed) return (Ahead){.run = first, .length = columns * across, .stride = down, .runs = rows};
  return (Ahead){.run = first, .length = rows * down, .stride = across, .runs = columns};
}

/** A thread's scratch has these in turn, and then the plain weights. */
static Size room_for(const Job *job, Points *windows, Points *results, Points *weights) {
  // A narrower last panel has taller strips.
  Size rows = round_up(job->tiles_in_a_task, 8);
  *windows = by_squares(NULL, rows, job->sources);
  *results = by_points(NULL, rows, job->panel);
  *weights = by_squares(NULL, WEIGHT_ROWS, job->panel);
  return windows->floats + results->floats +
         (job->shared.data ? 0 : weights->floats + WEIGHT_ROWS * MOST_TAPS * job->panel);
}

static void convolve_tiles(const void *context, Size index, float *scratch) {
  const Job *job = context;
  const Tiles *tiles = &job->tiles;
  Size groups = job->of->window.groups;
  Size share = index % job->shares;
  Size group = index / job->shares % groups;
  Size first_tile = index / job->shares / groups * job->tiles_in_a_task;
  Patch patch = {first_tile, least(job->tiles_in_a_task, tiles->count - first_tile), group * job->sources,
                 job->sources};
  Points windows;
  PointProducts products = {.height = patch.tiles};
  room_for(job, &windows, &products.c, &products.b);
  products.a = windows;
  windows.data = scratch;
  products.c.data = windows.data + windows.floats;
  products.b.data = products.c.data + products.c.floats;
  transform_windows(tiles, &job->of->source, patch, windows);

  Size depth = job->shared.data ? even_block(job->sources, MOST_DEPTH, LANES) : WEIGHT_ROWS;
  Size end_panel = job->panels * (share + 1) / job->shares;
  for (Size panel = job->panels * share / job->shares; panel < end_panel; panel++) {
    products.width = least(job->panel, job->targets - panel * job->panel);
    Patch results = {first_tile, patch.tiles, group * job->targets + panel * job->panel, products.width};
    Patch next = {first_tile + patch.tiles, least(patch.tiles, tiles->count - first_tile - patch.tiles),
                  patch.first_channel, patch.channels};
    products.ahead[0] = rows_under(tiles, &job->of->target, results, 0, tiles->step);
    products.ahead[1] =
        panel + 1 == end_panel ? rows_under(tiles, &job->of->source, next, tiles->top, SIDE) : (Ahead){0};
    for (Size row = 0; row < job->sources; row += depth) {
      products.depth = least(depth, job->sources - row);
      products.a.data = point_zero(windows, 0, row);
      products.accumulates = row > 0;
      if (job->shared.data) {
        products.b = shared_weights(job, group, panel, row);
        if (are_weights_large(job))
          products.ahead[0] = (Ahead){.run = products.b.data + products.b.point,
                                      .length = products.depth * products.b.row,
                                      .stride = products.b.point,
                                      .runs = POINTS};
      } else {
        transform_panel(job, group, panel, row, products.depth, products.b, products.b.data + products.b.floats);
        bool is_last = row + depth >= job->sources;
        if (!is_last || panel + 1 < end_panel)
          products.ahead[1] = weights_ahead(job, group, panel + is_last, is_last ? 0 : row + depth);
      }
      multiply_points(&products);
    }
    if (!recover_results(tiles, products.c, job->of->bias, results, &job->of->target)) *job->is_flawed = true;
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
  Size unit = 2 * strip_for(job.panel);
  Size fitting = most(ROOM / 2 / (job.sources + job.panel) / unit, 1) * unit;
  Size limit = !are_weights_large(&job) ? least(fitting, 48) : job.sources * job.targets > 128 * 128 ? 72 : 48;
  job.tiles_in_a_task = even_block(job.tiles.count, limit, strip_for(job.panel));
  Size blocks = divide_up(job.tiles.count, job.tiles_in_a_task);
  if (blocks > 2 || job.sources * job.targets <= ROOM) {
    job.shared = by_points(NULL, job.sources, job.panel);
    job.shared.data = take_scratch(call, w->groups * job.panels * job.shared.floats);
    Size count = w->groups * job.panels * divide_up(job.sources, WEIGHT_ROWS);
    run_tasks(call, share_weights, &job, count, 150 * weight_vectors, WEIGHT_ROWS * taps_of(w) * job.panel);
  }
  Size threads = threads_for(call, cycles);
  blocks *= w->groups;
  for (job.shares = 1;
       job.shares < job.panels && blocks * job.shares % threads != 0 && blocks * job.shares < 6 * threads;)
    job.shares++;
  Points room[3];
  run_tasks(call, convolve_tiles, &job, blocks * job.shares, cycles, room_for(&job, &room[0], &room[1], &room[2]));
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
  /** [parts, groups, (source, tap), target], if there are several. */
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
  PointProducts products = {.height = rows, .width = columns};
  products.a = by_squares(scratch, job->tiles_at_once, job->rows);
  products.b = by_squares(products.a.data + products.a.floats, job->tiles_at_once, job->columns);
  products.c = by_points(products.b.data + products.b.floats, job->rows, job->columns);

  const Tiles *tiles = &job->tiles;
  Size first = tiles->count * part / job->parts;
  Size end = tiles->count * (part + 1) / job->parts;
  Size step = even_block(end - first, job->tiles_at_once, 1);
  for (Size tile = first; tile < end; tile += step) {
    products.depth = least(step, end - tile);
    products.accumulates = tile > first;
    Patch windows = {tile, products.depth, group * job->sources + row, rows};
    Patch results = {tile, products.depth, group * job->targets + column, columns};
    transform_windows(tiles, &job->of->images, windows, products.a);
    transform_results(tiles, &job->of->upstream, results, products.b);
    windows.first_tile = results.first_tile = tile + products.depth;
    windows.tiles = results.tiles = least(step, tiles->count - windows.first_tile);
    products.ahead[0] = rows_under(tiles, &job->of->images, windows, tiles->top, SIDE);
    products.ahead[1] = rows_under(tiles, &job->of->upstream, results, 0, tiles->step);
    multiply_points_across(&products);
  }

  Size taps = taps_of(&job->of->window);
  bool is_finite = true;
  if (job->partial) {
    float *to = job->partial + ((part * groups + group) * job->sources + row) * taps * job->targets + column;
    is_finite = recover_weights(tiles->kernel, products.c, rows, columns, to, job->targets);
  }
  // Otherwise straight to the gradient, a vector of target channels at a time.
  for (Size at = 0; at < columns && !job->partial; at += LANES) {
    float *plain = products.c.data + products.c.floats;
    Points some = products.c;
    some.data = point_zero(some, 0, at);
    is_finite &= recover_weights(tiles->kernel, some, rows, least(LANES, columns - at), plain, LANES);
    float *to = job->of->gradient + ((group * job->targets + column + at) * job->sources + row) * taps;
    transpose_floats(to, job->sources * taps, plain, LANES, rows * taps, least(LANES, columns - at));
  }
  if (!is_finite) *job->is_flawed = true;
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
  job.tiles_at_once = job.rows + job.columns <= 48 ? 2 * TILES_TO_SUM : TILES_TO_SUM;
  Size blocks = w->groups * divide_up(job.sources, job.rows) * divide_up(job.targets, job.columns);
  for (job.parts = 1; blocks * job.parts < 32 && job.tiles.count / job.parts >= 256;) job.parts *= 2;
  if (blocks * job.parts % 2 == 1 && job.tiles.count >= 32) job.parts *= 2;
  Size floats = w->groups * job.sources * taps_of(w) * job.targets;
  if (job.parts > 1) job.partial = take_scratch(call, job.parts * floats);
  Size cycles = job.tiles.count * (POINTS / 2 * w->groups * job.sources * divide_up(job.targets, LANES) +
                                   10 * (w->image_channels + w->result_channels));
  Size room = by_squares(NULL, job.tiles_at_once, job.rows).floats +
              by_squares(NULL, job.tiles_at_once, job.columns).floats + by_points(NULL, job.rows, job.columns).floats +
              job.rows * taps_of(w) * LANES;
  run_tasks(call, correlate_tiles, &job, blocks * job.parts, cycles, room);
  if (!job.partial) return !is_flawed;
  Matrices gradient = gradient_matrices(of);
  finish_parts(call, &gradient, job.partial, job.parts, NULL);
  give_back(call, job.partial);
  return !is_flawed;
}
