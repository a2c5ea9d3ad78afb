// The one micro-kernel, under every product, convolution, attention and recurrence.
#pragma once
#include "../core/vector.h"

/** A tile of the result stays in registers: six rows of PANEL columns, or eight rows of fewer. */
enum { PANEL_VECTORS = REGISTERS / 8, PANEL = PANEL_VECTORS * LANES, STRIPS = 24 };

typedef Floats Sums[8][PANEL_VECTORS];

/** The width of equal panels for so many columns. */
INLINE Size panel_for(Size width) {
  return even_block(width, PANEL, LANES);
}

/** How many rows go through the registers at a time. STRIPS is a multiple of both. */
INLINE Size strip_for(Size panel) {
  return panel == PANEL ? 6 : 8;
}

INLINE void clear_sums(Sums sums, int rows, int vectors) {
  UNROLLED for (int i = 0; i < rows; i++) UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] = splat(0);
}

/** sums[i][j] += a[i][offset] b[j b_stride]. With `has_pairs`, each element is two bfloat16s. */
INLINE void add_products(Sums sums, int rows, int vectors, const float *const *a, Size offset, const float *b,
                         Size b_stride, bool has_pairs) {
  Floats columns[PANEL_VECTORS];
  UNROLLED for (int j = 0; j < vectors; j++) columns[j] = load(b + j * b_stride);
  UNROLLED for (int i = 0; i < rows; i++) {
    Floats x = has_pairs ? (Floats)(((const uint32_t *)a[i])[offset] + (Words){0}) : splat(a[i][offset]);
    UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] =
        has_pairs ? multiply_add_pairs(x, columns[j], sums[i][j]) : multiply_add(x, columns[j], sums[i][j]);
  }
}
