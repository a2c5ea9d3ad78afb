// Products of any size, in blocks that fit the caches and on all threads.
#pragma once
#include "../core/ahead.h"
#include "../core/call.h"
#include "packed.h"
#include "tile.h"

/** So many rows of a are listed, packed and finished at a time. */
enum { BAND = 2 * STRIPS };

/** Matrices whose stack, rows and columns may each be several axes of memory, as an image's windows are. */
typedef struct {
  float *data;
  Axes stack;
  Axes rows;
  Axes columns;
} Matrices;

/** What is done with each finished piece of a result, of a band of rows at most. */
typedef struct {
  void (*run)(const void *context, Size row, Size rows, Size column, Size columns, float *room);
  const void *context;
  Size room_floats;
  /** Whether pieces must start at multiples of BAND. */
  bool needs_whole_bands;
} Follower;

/** c = a b + bias. Either the columns of c are a run, or its rows are one and its columns a single axis. */
typedef struct {
  Matrices a;
  Matrices b;
  Matrices c;
  /** For each matrix, an entry for each place along c's run. Or NULL. */
  const float *bias;
  /** Whether to round a and b to bfloat16, and multiply with the instructions for that. */
  bool in_bfloat16;
  /** Or NULL. */
  const Follower *follower;
  /** If b is this matrix or its transpose, and has no floats of its own. */
  const Weight *packed_b;
} Contraction;

/** It gives false if the follower has yet to run, since the result was summed in parts or transposed. */
bool contract(Call *call, const Contraction *contraction);

/** c = Σ parts + bias, for parts [part_count, stack, rows, columns]. */
void finish_parts(Call *call, const Matrices *c, float *parts, Size part_count, const float *bias);

INLINE Matrices transposed(Matrices of) {
  return (Matrices){of.data, of.stack, of.columns, of.rows};
}

INLINE Axes one_axis(Size size, Size stride) {
  return (Axes){1, {size}, {stride}};
}
