// Attention with a running softmax, and its gradient, which finds each tile's weights again.
//
// Between them they keep [heads, 2, queries]: each query's greatest score, and 1 over its sum of exponentials. One
// logarithm for both would lose the sum beside a mask of -10³⁸. A query that sees no key gives zeros.
#include "attention.h"
#include "../core/functions.h"
#include "../core/kernels.h"

typedef struct {
  Attention of;
  Heads result;
  float *statistics;
  Heads upstream;
  Heads query_gradient;
  /** Each part has its own of these two, so many floats after the last. */
  Heads key_gradient;
  Heads value_gradient;
  Size key_part;
  Size value_part;
  /** [heads, queries, keys], or NULL. */
  float *bias_gradient;
} Job;

/** Hands out a thread's scratch, or with none, measures it. */
typedef struct {
  float *start;
  Size used;
} Room;

static float *take(Room *room, Size floats) {
  room->used += round_up(floats, 16);
  return room->start ? room->start + room->used - round_up(floats, 16) : NULL;
}

typedef struct {
  /** [keys][pitch] */
  float *keys;
  float *values;
  float *key_sums;
  float *value_sums;
  /** [features][QUERIES] */
  float *queries;
  float *upstream;
  float *sums;
  /** [QUERIES][pitch] */
  float *query_rows;
  float *upstream_rows;
  /** [KEYS][QUERIES] */
  float *weights;
  float *factors;
  float *slopes;
  Size floats;
} Buffers;

static Buffers buffers_in(float *scratch, const Attention *of, bool is_backward) {
  Room room = {scratch, 0};
  Buffers buffers = {0};
  buffers.keys = take(&room, of->keys * pitch_for(of->size));
  buffers.values = take(&room, of->keys * pitch_for(of->value_size));
  buffers.queries = take(&room, of->size * QUERIES);
  buffers.sums = take(&room, most(of->size, of->value_size) * QUERIES);
  buffers.weights = take(&room, KEYS * QUERIES);
  buffers.factors = take(&room, KEYS * QUERIES);
  if (is_backward) {
    buffers.key_sums = take(&room, of->keys * pitch_for(of->size));
    buffers.value_sums = take(&room, of->keys * pitch_for(of->value_size));
    buffers.upstream = take(&room, of->value_size * QUERIES);
    buffers.query_rows = take(&room, QUERIES * pitch_for(of->size));
    buffers.upstream_rows = take(&room, QUERIES * pitch_for(of->value_size));
    buffers.slopes = take(&room, KEYS * QUERIES);
  }
  buffers.floats = room.used;
  return buffers;
}

/** Tiles are dealt out back and forth, since under a causal mask the later ones cost more. */
static bool is_of_part(const Attention *of, Size first_query, Size part) {
  Size turn = first_query / QUERIES % (2 * of->parts);
  return least(turn, 2 * of->parts - 1 - turn) == part;
}

static void scale_floats(float *values, Size count, float factor) {
  for (Size at = 0; at < count; at += LANES) store(values + at, load(values + at) * factor);
}

INLINE Floats finite_top(Floats top) {
  return keep(top != -INFINITE, top);
}

/** Turns a vector of each key's scores into weights, and brings what was summed before to their scale. */
static void weigh(float *scores, Size keys, Floats *top, Floats *total, float *sums, Size features) {
  Floats tops[2] = {*top, *top};
  for (Size key = 0; key < keys; key += 2) {
    tops[0] = at_least(load(scores + key * QUERIES), tops[0]);
    tops[1] = at_least(load(scores + least(key + 1, keys - 1) * QUERIES), tops[1]);
  }
  Floats next = at_least(tops[0], tops[1]);
  Floats shift = finite_top(next);
  Floats sum = {0};
  for (Size key = 0; key < keys; key++) {
    Floats weight = exponential(load(scores + key * QUERIES) - shift);
    store(scores + key * QUERIES, weight);
    sum += weight;
  }
  Floats factor = exponential(*top - shift);
  *top = next;
  *total = multiply_add(*total, factor, sum);
  for (Size feature = 0; feature < features; feature++)
    store(sums + feature * QUERIES, load(sums + feature * QUERIES) * factor);
}

/** The rows of the tile of queries after this one, or of the next head's first. */
static Ahead next_queries(const Attention *of, const Heads *rows, Tile tile, Size width) {
  Size next = tile.first_query + QUERIES * of->parts;
  if (next < of->queries) return rows_ahead(rows, tile.head, next, least(QUERIES, of->queries - next), width);
  return rows_ahead(rows, tile.head + 1, 0, least(QUERIES, of->queries), width);
}

/** With its last tile of queries, a head fetches the keys or the values that the next starts with. */
static Ahead next_keys(const Attention *of, const Heads *rows, Size head, Tile tile, Size width) {
  return tile.first_query + QUERIES < of->queries ? (Ahead){0} : rows_ahead(rows, head, 0, least(of->keys, 256), width);
}

static void attend(const void *context, Size index, float *scratch) {
  const Job *job = context;
  const Attention *of = &job->of;
  Size head = index / of->parts;
  Size value_pitch = pitch_for(of->value_size);
  Buffers own = buffers_in(scratch, of, false);
  copy_rows(own.keys, pitch_for(of->size), &of->key, head, 0, of->keys, of->size);
  copy_rows(own.values, value_pitch, &of->value, head, 0, of->keys, of->value_size);

  for (Size query = 0; query < of->queries; query += QUERIES) {
    if (!is_of_part(of, query, index % of->parts)) continue;
    Tile tile = first_tile(of, head, query);
    copy_across(own.queries, &of->query, head, query, tile.queries, of->size);
    scale_floats(own.queries, of->size * QUERIES, of->scale);
    Floats tops[QUERY_VECTORS];
    Floats totals[QUERY_VECTORS] = {0};
    for (int at = 0; at < QUERY_VECTORS; at++) tops[at] = splat(-INFINITE);
    Ahead ahead[][2] = {
        {next_queries(of, &of->query, tile, of->size),
         rows_ahead(&job->result, head, query, tile.queries, of->value_size)},
        {next_keys(of, &of->key, head + 1, tile, of->size), next_keys(of, &of->value, head + 1, tile, of->value_size)},
    };
    bool has_sums = false;
    for (; tile.keys > 0; tile = next_tile(of, tile)) {
      if (!score_tile(of, tile, own.keys, pitch_for(of->size), own.queries, own.weights, ahead[0])) continue;
      if (of->threshold > 0) dropout_factors(of, tile, own.factors);
      for (Size at = 0; at < tile.queries; at += LANES) {
        weigh(own.weights + at, tile.keys, &tops[at / LANES], &totals[at / LANES], own.sums + at,
              has_sums ? of->value_size : 0);
        for (Size place = at; place < tile.keys * QUERIES && of->threshold > 0; place += QUERIES)
          store(own.weights + place, load(own.weights + place) * load(own.factors + place));
      }
      multiply_plainly(own.sums, QUERIES, own.values + tile.first_key * value_pitch, 1, value_pitch, own.weights,
                       QUERIES, of->value_size, tile.keys, tile.queries, has_sums, ahead[1]);
      has_sums = true;
    }
    if (!has_sums) fill_floats(own.sums, splat(0), of->value_size * QUERIES);
    float *statistics = job->statistics + head * 2 * of->queries + query;
    for (Size at = 0; at < tile.queries; at += LANES) {
      Floats inverse = keep(totals[at / LANES] != 0, 1 / totals[at / LANES]);
      store_first(statistics + at, finite_top(tops[at / LANES]), tile.queries - at);
      store_first(statistics + of->queries + at, inverse, tile.queries - at);
      for (Size place = at; place < of->value_size * QUERIES; place += QUERIES)
        store(own.sums + place, load(own.sums + place) * inverse);
    }
    transpose_floats(head_at(&job->result, head) + query * job->result.row, job->result.row, own.sums, QUERIES,
                     of->value_size, tile.queries);
  }
}

/** With P the weights and F dropout's factors: dS = P (F dP - Σ dO O). The weights become P F. */
static void differentiate_softmax(const Job *job, Tile tile, const Buffers *own, const float *expected) {
  const Attention *of = &job->of;
  const float *statistics = job->statistics + tile.head * 2 * of->queries + tile.first_query;
  bool drops = of->threshold > 0;
  float *weights = own->weights;
  float *slopes = own->slopes;
  for (Size at = 0; at < tile.queries; at += LANES) {
    Floats top = load_first(statistics + at, tile.queries - at);
    Floats inverse = load_first(statistics + of->queries + at, tile.queries - at);
    Floats mean = load_first(expected + at, tile.queries - at);
    for (Size place = at; place < tile.keys * QUERIES; place += QUERIES) {
      Floats weight = exponential(load(weights + place) - top) * inverse;
      Floats slope = drops ? load(slopes + place) * load(own->factors + place) : load(slopes + place);
      store(weights + place, drops ? weight * load(own->factors + place) : weight);
      store(slopes + place, weight * (slope - mean));
    }
  }
}

static void store_rows(const Heads *to, Size head, Size offset, const float *from, Size rows, Size width) {
  float *first = head_at(to, head) + offset;
  for (Size row = 0; row < rows; row++) copy_floats(first + row * to->row, from + row * pitch_for(width), width);
}

static void differentiate(const void *context, Size index, float *scratch) {
  const Job *job = context;
  const Attention *of = &job->of;
  Size head = index / of->parts;
  Size part = index % of->parts;
  Size pitch = pitch_for(of->size);
  Size value_pitch = pitch_for(of->value_size);
  Buffers own = buffers_in(scratch, of, true);
  copy_rows(own.keys, pitch, &of->key, head, 0, of->keys, of->size);
  copy_rows(own.values, value_pitch, &of->value, head, 0, of->keys, of->value_size);
  fill_floats(own.key_sums, splat(0), of->keys * pitch);
  fill_floats(own.value_sums, splat(0), of->keys * value_pitch);

  for (Size query = 0; query < of->queries; query += QUERIES) {
    if (!is_of_part(of, query, part)) continue;
    Tile tile = first_tile(of, head, query);
    copy_rows(own.query_rows, pitch, &of->query, head, query, tile.queries, of->size);
    copy_rows(own.upstream_rows, value_pitch, &job->upstream, head, query, tile.queries, of->value_size);
    scale_floats(own.query_rows, tile.queries * pitch, of->scale);
    copy_across(own.queries, &(Heads){own.query_rows, {0}, pitch, 1}, 0, 0, tile.queries, of->size);
    copy_across(own.upstream, &(Heads){own.upstream_rows, {0}, value_pitch, 1}, 0, 0, tile.queries, of->value_size);
    float expected[QUERIES];
    const float *result = head_at(&job->result, head) + query * job->result.row;
    for (Size row = 0; row < tile.queries; row++, result += job->result.row) {
      Floats sum = {0};
      for (Size at = 0; at < of->value_size; at += LANES) {
        __builtin_prefetch(result + 8 * job->result.row + at);
        sum = multiply_add(load_first(result + at, of->value_size - at),
                           load(own.upstream_rows + row * value_pitch + at), sum);
      }
      expected[row] = sum_of_lanes(sum);
    }
    float *of_bias = job->bias_gradient ? job->bias_gradient + (head * of->queries + query) * of->keys : NULL;
    if (of_bias) fill_floats(of_bias, splat(0), tile.queries * of->keys);
    Ahead ahead[][2] = {
        {next_queries(of, &of->query, tile, of->size), next_queries(of, &job->upstream, tile, of->value_size)},
        {next_queries(of, &job->result, tile, of->value_size),
         rows_ahead(&job->query_gradient, head, query, tile.queries, of->size)},
        {next_keys(of, &job->key_gradient, head, tile, of->size),
         next_keys(of, &job->value_gradient, head, tile, of->value_size)},
        {next_keys(of, &of->key, head + 1, tile, of->size), next_keys(of, &of->value, head + 1, tile, of->value_size)},
    };
    bool has_sums = false;
    for (; tile.keys > 0; tile = next_tile(of, tile)) {
      if (!score_tile(of, tile, own.keys, pitch, own.queries, own.weights, ahead[0])) continue;
      Size key = tile.first_key;
      multiply_plainly(own.slopes, QUERIES, own.values + key * value_pitch, value_pitch, 1, own.upstream, QUERIES,
                       tile.keys, of->value_size, tile.queries, false, ahead[1]);
      if (of->threshold > 0) dropout_factors(of, tile, own.factors);
      differentiate_softmax(job, tile, &own, expected);
      if (of_bias) transpose_floats(of_bias + key, of->keys, own.slopes, QUERIES, tile.keys, tile.queries);
      multiply_plainly(own.value_sums + key * value_pitch, value_pitch, own.weights, QUERIES, 1, own.upstream_rows,
                       value_pitch, tile.keys, tile.queries, of->value_size, true, ahead[2]);
      multiply_plainly(own.key_sums + key * pitch, pitch, own.slopes, QUERIES, 1, own.query_rows, pitch, tile.keys,
                       tile.queries, of->size, true, ahead[3]);
      multiply_plainly(own.sums, QUERIES, own.keys + key * pitch, 1, pitch, own.slopes, QUERIES, of->size, tile.keys,
                       tile.queries, has_sums, NULL);
      has_sums = true;
    }
    if (!has_sums) fill_floats(own.sums, splat(0), of->size * QUERIES);
    scale_floats(own.sums, of->size * QUERIES, of->scale);
    const Heads *to = &job->query_gradient;
    transpose_floats(head_at(to, head) + query * to->row, to->row, own.sums, QUERIES, of->size, tile.queries);
  }
  store_rows(&job->key_gradient, head, part * job->key_part, own.key_sums, of->keys, of->size);
  store_rows(&job->value_gradient, head, part * job->value_part, own.value_sums, of->keys, of->value_size);
}

void attention(Call *call) {
  Job job = {.of = take_attention(call)};
  Attention *of = &job.of;
  Size heads = count_of(&of->heads);
  job.result = take_heads(call, of, take_result(call), of->queries, of->value_size);
  job.statistics = take_output(call, FLOAT32, heads * 2 * of->queries);
  Size threads = threads_for(call, attention_cycles(of));
  of->parts = threads > 1 ? least(divide_up(6 * threads, heads), divide_up(of->queries, QUERIES)) : 1;
  run_tasks(call, attend, &job, heads * of->parts, attention_cycles(of), buffers_in(NULL, of, false).floats);
}

/** The view is of the first of the output's equal parts. */
static Heads take_parts(Call *call, const Attention *of, Size columns, Size *part_floats) {
  Tensor first = *take_result(call);
  *part_floats = first.count /= of->parts;
  return take_heads(call, of, &first, of->keys, columns);
}

void attention_backward(Call *call) {
  Job job = {.of = take_attention(call)};
  Attention *of = &job.of;
  Size heads = count_of(&of->heads);
  of->parts = take_size_in(call, 1, 64);
  job.result = take_heads(call, of, take_tensor(call), of->queries, of->value_size);
  job.statistics = (float *)take_input(call, FLOAT32, heads * 2 * of->queries);
  job.upstream = take_heads(call, of, take_tensor(call), of->queries, of->value_size);
  job.query_gradient = take_heads(call, of, take_result(call), of->queries, of->size);
  job.key_gradient = take_parts(call, of, of->size, &job.key_part);
  job.value_gradient = take_parts(call, of, of->value_size, &job.value_part);
  if (take_flag(call)) job.bias_gradient = take_output(call, FLOAT32, heads * of->queries * of->keys);
  run_tasks(call, differentiate, &job, heads * of->parts, 2 * attention_cycles(of), buffers_in(NULL, of, true).floats);
}
