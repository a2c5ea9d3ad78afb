// What attention and its gradient have in common.
#include "../core/functions.h"
#include "attention.h"

static Heads take_matrices(Call *call, const Attention *job, const Tensor *tensor, Type type, Size rows, Size columns) {
  Axes axes = job->heads;
  axes.sizes[axes.rank++] = rows;
  axes.sizes[axes.rank++] = columns;
  float *data = take_view(call, tensor, type, &axes);
  return (Heads){data, some_axes(&axes, 0, axes.rank - 2), axes.strides[axes.rank - 2], axes.strides[axes.rank - 1]};
}

Heads take_heads(Call *call, const Attention *job, const Tensor *tensor, Size rows, Size columns) {
  Heads heads = take_matrices(call, job, tensor, FLOAT32, rows, columns);
  require(call, heads.column == 1 || columns == 1, "a head's features must lie together");
  return heads;
}

Attention take_attention(Call *call) {
  Axes scores = take_shape(call, 3);
  Attention job = {.heads = some_axes(&scores, 0, scores.rank - 2),
                   .queries = scores.sizes[scores.rank - 2],
                   .keys = scores.sizes[scores.rank - 1]};
  require(call, job.queries < 1 << 30 && job.keys < 1 << 30, "the sequences are too long");
  job.size = take_size_in(call, 1, MOST_SIZE);
  job.value_size = take_size_in(call, 1, MOST_SIZE);
  job.scale = take_number(call);
  job.is_causal = take_flag(call);
  job.window = take_size_in(call, 0, 1 << 30);
  job.query = take_heads(call, &job, take_tensor(call), job.queries, job.size);
  job.key = take_heads(call, &job, take_tensor(call), job.keys, job.size);
  job.value = take_heads(call, &job, take_tensor(call), job.keys, job.value_size);
  if (take_flag(call)) job.bias = take_matrices(call, &job, take_tensor(call), FLOAT32, job.queries, job.keys);
  if (take_flag(call)) {
    job.segments = take_matrices(call, &job, take_tensor(call), INT32, 1, job.keys);
    require(call, job.queries == job.keys && (job.segments.column == 1 || job.keys == 1), "the segments do not fit");
  }
  if (take_flag(call)) {
    job.threshold = take_size_in(call, 0, 1 << 30);
    job.rescale = take_number(call);
    Size entries = take_size_in(call, 3, 5);
    job.stream = stream_of(take_input(call, INT32, entries), entries, job.heads.sizes[0]);
  }
  return job;
}

Size attention_cycles(const Attention *job) {
  return count_of(&job->heads) * divide_up(job->queries, LANES) * job->keys * (job->size + job->value_size + 20) / 2;
}

static Tile tile_from(const Attention *job, Tile tile, Size first_key) {
  Size end_query = tile.first_query + tile.queries;
  Size end = job->is_causal ? end_query : job->window ? end_query + job->window - 1 : job->keys;
  tile.first_key = first_key;
  tile.keys = most(least(least(end, job->keys) - first_key, KEYS), 0);
  return tile;
}

Tile first_tile(const Attention *job, Size head, Size first_query) {
  Tile tile = {.head = head, .first_query = first_query, .queries = least(QUERIES, job->queries - first_query)};
  return tile_from(job, tile, job->window ? most(first_query - job->window + 1, 0) : 0);
}

Tile next_tile(const Attention *job, Tile tile) {
  return tile_from(job, tile, tile.first_key + tile.keys);
}

void multiply_plainly(float *c, Size c_row, const float *a, Size a_row, Size a_step, const float *b, Size b_row,
                      Size height, Size depth, Size width, bool accumulates, Ahead *ahead) {
  Size a_rows[MOST_SIZE];
  Size a_steps[MOST_SIZE];
  Size c_rows[MOST_SIZE];
  list_multiples(a_rows, height, a_row);
  list_multiples(a_steps, depth, a_step);
  list_multiples(c_rows, height, c_row);
  multiply_block(&(Block){height, width, depth, a, a_rows, a_steps, b, panel_for(width), panel_for(width), b_row, c,
                          c_rows, accumulates, NULL, false, ahead});
}

Ahead rows_ahead(const Heads *of, Size head, Size first, Size rows, Size width) {
  if (head >= count_of(&of->heads)) return (Ahead){0};
  return (Ahead){.run = head_at(of, head) + first * of->row,
                 .length = width,
                 .stride = of->row,
                 .runs = rows,
                 .lines_at_once = 12};
}

void copy_rows(float *to, Size pitch, const Heads *from, Size head, Size first, Size rows, Size width) {
  const float *row = head_at(from, head) + first * from->row;
  for (Size step = from->row; rows > 0; rows--, row += step, to += pitch) {
    for (Size at = 0; at < width; at += LANES) {
      __builtin_prefetch(row + 8 * step + at);
      store(to + at, load_first(row + at, width - at));
    }
  }
}

void copy_across(float *to, const Heads *from, Size head, Size first, Size rows, Size width) {
  Size steps[MOST_SIZE];
  Size columns[QUERIES];
  list_multiples(steps, width, from->column);
  list_multiples(columns, rows, from->row);
  pack_panel(to, QUERIES, head_at(from, head) + first * from->row, steps, width, columns, rows);
}

static bool shares_a_segment(const int32_t *segments, Tile tile) {
  int32_t lowest = INT32_MAX;
  int32_t highest = INT32_MIN;
  for (Size at = tile.first_query; at < tile.first_query + tile.queries; at++) {
    lowest = least(lowest, segments[at]);
    highest = most(highest, segments[at]);
  }
  for (Size at = tile.first_key; at < tile.first_key + tile.keys; at++)
    if (segments[at] >= lowest && segments[at] <= highest) return true;
  return false;
}

/** Sets the scores to the bias, and gives whether any is not -∞. */
static bool start_from_bias(const Attention *job, Tile tile, float *scores) {
  Heads bias = job->bias;
  bias.data += tile.first_key * bias.column;
  if (bias.row == 0) {
    const float *of_keys = head_at(&bias, tile.head);
    for (Size key = 0; key < tile.keys; key++)
      fill_floats(scores + key * QUERIES, splat(of_keys[key * bias.column]), QUERIES);
  } else {
    copy_across(scores, &bias, tile.head, tile.first_query, tile.queries, tile.keys);
  }
  for (Size key = 0; key < tile.keys; key++) {
    Ints is_open = {0};
    for (Size at = 0; at < tile.queries; at += LANES)
      is_open |= first_lanes(tile.queries - at) & (load(scores + key * QUERIES + at) != -INFINITE);
    if (sum_of_lanes(keep(is_open, splat(1))) > 0) return true;
  }
  return false;
}

bool score_tile(const Attention *job, Tile tile, const float *keys, Size pitch, const float *queries, float *scores,
                Ahead *ahead) {
  const int32_t *segments = job->segments.data ? (const int32_t *)head_at(&job->segments, tile.head) : NULL;
  if (segments && !shares_a_segment(segments, tile)) return false;
  if (job->bias.data && !start_from_bias(job, tile, scores)) return false;
  multiply_plainly(scores, QUERIES, keys + tile.first_key * pitch, pitch, 1, queries, QUERIES, tile.keys, job->size,
                   tile.queries, job->bias.data != NULL, ahead);

  // How far before its query a key may be.
  int32_t farthest = job->window ? job->window - 1 : INT32_MAX;
  int32_t nearest = job->is_causal ? 0 : -farthest;
  for (Size key = tile.first_key; key < tile.first_key + tile.keys; key++, scores += QUERIES) {
    Size distance = tile.first_query - key;
    if (!segments && distance >= nearest && distance + tile.queries - 1 <= farthest) continue;
    for (Size at = 0; at < tile.queries; at += LANES) {
      Ints distances = lane_numbers() + (int32_t)(distance + at);
      Ints is_seen = (distances >= nearest) & (distances <= farthest);
      if (segments)
        is_seen &=
            (Ints)load_first((const float *)segments + tile.first_query + at, tile.queries - at) == segments[key];
      store(scores + at, choose(is_seen, load(scores + at), splat(-INFINITE)));
    }
  }
  return true;
}

void dropout_factors(const Attention *job, Tile tile, float *factors) {
  Size heads = count_of(&job->heads) / job->heads.sizes[0];
  Stream stream = job->stream;
  Keys sample = sample_keys(stream, (uint32_t)(tile.head / heads) + (Words){0}, 0);
  Words threshold = (uint32_t)job->threshold + (Words){0};
  Floats rescale = splat(job->rescale);
  for (Size at = 0; at < tile.queries; at += LANES) {
    Words queries = (Words)lane_numbers() + (uint32_t)(tile.head % heads * job->queries + tile.first_query + at);
    Words positions = (queries * (uint32_t)job->keys + (uint32_t)tile.first_key) * POSITION_SPREAD;
    for (Size key = 0; key < tile.keys; key++, positions += POSITION_SPREAD) {
      Keys own = position_keys(stream, positions);
      store(factors + key * QUERIES + at,
            keep((Ints)(mix(sample.a + own.a, sample.b + own.b) >> 2) >= (Ints)threshold, rescale));
    }
  }
}
