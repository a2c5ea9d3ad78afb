// Products of operands that are in the cache, and the copies that put them there.
#pragma once
#include "../core/ahead.h"
#include "tile.h"

/**
 * c(i, j) = Σ a(i, k) b(k, j), where
 *
 *     a(i, k) = a[a_rows[i] + a_steps[k]]
 *     b(k, j) = b[j / panel * b_panels + k * b_step + j % panel]
 *     c(i, j) = c[c_rows[i] + j]
 *
 * The two tables let a be a matrix, its transpose, or an image's windows, with no copy. b is read in whole vectors.
 */
typedef struct {
  Size height;
  Size width;
  Size depth;
  const float *a;
  const Size *a_rows;
  const Size *a_steps;
  const float *b;
  Size panel;
  Size b_panels;
  Size b_step;
  float *c;
  const Size *c_rows;
  /** Whether to add to what c holds. If not, a bias may be added, which has an entry for each column. */
  bool accumulates;
  const float *bias;
  /** Whether each element of a and b is a pair of bfloat16s. */
  bool has_pairs;
  /** Two, or NULL. */
  Ahead *ahead;
} Block;

void multiply_block(const Block *block);

/** How often it fetches ahead. */
INLINE Size tiles_in(const Block *block) {
  return divide_up(block->height, strip_for(block->panel)) * divide_up(block->width, block->panel);
}

/** offsets[at] = at * stride */
INLINE void list_multiples(Size *offsets, Size count, Size stride) {
  for (Size at = 0; at < count; at++) offsets[at] = at * stride;
}

/** to[k * step + j] = from[steps[k] + columns[j]], with zeros up to a whole vector. */
void pack_panel(float *to, Size step, const float *from, const Size *steps, Size depth, const Size *columns,
                Size width);

/** The same in panels of `depth` rows, one after another. */
void pack_panels(float *to, Size panel, Size depth_room, const float *from, const Size *steps, Size depth,
                 const Size *columns, Size width);

/** to[j * to_step + i] = from[i * from_step + j] */
void transpose_floats(float *to, Size to_step, const float *from, Size from_step, Size height, Size width);

enum { STRIP_GAP = 16 };

/** to[i / strip * strip_floats + k * strip + i % strip] = from[steps[k] + i]. Each strip needs a gap after it. */
void pack_strips(float *to, Size strip, Size strip_floats, const float *from, const Size *steps, Size depth,
                 Size height);
