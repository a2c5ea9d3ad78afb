// Products of any size, in blocks that fit the caches and on all threads.
#pragma once
#include "../core/call.h"

/** Matrices whose stack, rows and columns may each be several axes of memory, as an image's windows are. */
typedef struct {
  float *data;
  Axes stack;
  Axes rows;
  Axes columns;
} Matrices;

/** c = a b + bias. Either the columns of c are a run, or its rows are one and its columns a single axis. */
typedef struct {
  Matrices a;
  Matrices b;
  Matrices c;
  /** [stack, columns], or NULL. */
  const float *bias;
  /** Whether to round a and b to bfloat16, and multiply with the instructions for that. */
  bool in_bfloat16;
} Contraction;

void contract(Call *call, const Contraction *contraction);

/** c = Σ parts + bias, for parts [part_count, stack, rows, columns]. */
void finish_parts(Call *call, const Matrices *c, float *parts, Size part_count, const float *bias);

INLINE Axes one_axis(Size size, Size stride) {
  return (Axes){1, {size}, {stride}};
}
