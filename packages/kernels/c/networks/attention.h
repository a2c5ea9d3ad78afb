// softmax(scale Q Kᵀ + bias) V, for views Q [..., queries, size], K [..., keys, size] and V [..., keys, value size].
//
// Scores exist a tile at a time, as [keys][QUERIES]. With the queries along the vectors, the softmax needs no sum
// across lanes. Tiles that the masks rule out are skipped.
#pragma once
#include "../core/call.h"
#include "../core/random.h"
#include "../products/block.h"

enum { QUERIES = 64, QUERY_VECTORS = QUERIES / LANES, KEYS = 96, MOST_SIZE = 512 };

/** Matrices, one for each head of each sample. */
typedef struct {
  float *data;
  Axes heads;
  Size row;
  Size column;
} Heads;

typedef struct {
  Axes heads;
  Size queries;
  Size keys;
  Size size;
  Size value_size;
  float scale;
  bool is_causal;
  /** If not 0, a query sees only keys that are fewer than this many positions away. */
  Size window;
  Heads query;
  Heads key;
  Heads value;
  /** [..., queries, keys] */
  Heads bias;
  /** [..., 1, positions] of int32. A query sees only the keys of its own segment. */
  Heads segments;
  /** A weight is dropped if its 30 random bits are below this. The others are multiplied by `rescale`. */
  int32_t threshold;
  float rescale;
  Stream stream;
  /** A head's tiles of queries are dealt out to so many tasks. */
  Size parts;
} Attention;

Attention take_attention(Call *call);
Heads take_heads(Call *call, const Attention *job, const Tensor *tensor, Size rows, Size columns);
Size attention_cycles(const Attention *job);

INLINE float *head_at(const Heads *heads, Size head) {
  return heads->data + offset_at(&heads->heads, head);
}

typedef struct {
  Size head;
  Size first_query;
  Size queries;
  Size first_key;
  Size keys;
} Tile;

/** The first of the tiles that may have a key for these queries. `keys` is 0 when there are no more. */
Tile first_tile(const Attention *job, Size head, Size first_query);
Tile next_tile(const Attention *job, Tile tile);

/** From keys [keys][pitch] and scaled queries [size][QUERIES]. It gives false, and no scores, if all are masked. */
bool score_tile(const Attention *job, Tile tile, const float *keys, Size pitch, const float *queries, float *scores,
                Ahead *ahead);

/** What dropout multiplies each weight of a tile by. */
void dropout_factors(const Attention *job, Tile tile, float *factors);

/** c [height][c_row] = a b, or plus that. a(i, k) is a[i a_row + k a_step], and b is [depth][b_row]. */
void multiply_plainly(float *c, Size c_row, const float *a, Size a_row, Size a_step, const float *b, Size b_row,
                      Size height, Size depth, Size width, bool accumulates, Ahead *ahead);

/** Rows of a head that will be needed, to be fetched during one product of a tile. */
Ahead rows_ahead(const Heads *of, Size head, Size first, Size rows, Size width);

/** Rows of a head, to `pitch` floats each. */
void copy_rows(float *to, Size pitch, const Heads *from, Size head, Size first, Size rows, Size width);
/** Some rows of a head as [width][QUERIES]. */
void copy_across(float *to, const Heads *from, Size head, Size first, Size rows, Size width);

INLINE Size pitch_for(Size width) {
  return row_pitch(round_up(width, LANES));
}
