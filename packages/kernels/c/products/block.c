#include "block.h"

/** One tile. Rows past the block's last repeat that one, and are not stored. */
INLINE void multiply_tile(const Block *block, Size row, Size column, const float *b, int rows, int vectors,
                          bool has_pairs) {
  Size height = block->height - row;
  const float *a[8];
  UNROLLED for (int i = 0; i < rows; i++) a[i] = block->a + block->a_rows[row + least(i, height - 1)];
  if (block->depth >= 64) {
    UNROLLED for (int i = 0; i < rows; i++) {
      const float *c = block->c + block->c_rows[row + least(i, height - 1)] + column;
      UNROLLED for (int j = 0; j < vectors * LANES; j += LINE) __builtin_prefetch(c + j, 1, 2);
    }
  }
  Sums sums;
  clear_sums(sums, rows, vectors);
  Size b_step = block->b_step;
  const Size *end = block->a_steps + block->depth;
#pragma GCC unroll 4
  for (const Size *step = block->a_steps; step < end; step++, b += b_step)
    add_products(sums, rows, vectors, a, *step, b, LANES, has_pairs);

  Size last = block->width - column - (vectors - 1) * LANES;
  const float *bias = block->bias;
  bool accumulates = block->accumulates;
  float *first = block->c + column;
  const Size *c_rows = block->c_rows + row;
  UNROLLED for (int i = 0; i < rows; i++) {
    if (i >= height) break;
    float *c = first + c_rows[i];
    if (accumulates || bias) {
      const float *start = accumulates ? c : bias + column;
      UNROLLED for (int j = 0; j < vectors - 1; j++) sums[i][j] += load(start + j * LANES);
      sums[i][vectors - 1] += load_first(start + (vectors - 1) * LANES, last);
    }
    UNROLLED for (int j = 0; j < vectors - 1; j++) store(c + j * LANES, sums[i][j]);
    store_first(c + (vectors - 1) * LANES, sums[i][vectors - 1], last);
  }
}

typedef void Tile(const Block *block, Size row, Size column, const float *b);

// Each size is a function of its own, so that the compiler gives it all the registers.
#define TILE(rows, vectors)                                                                                            \
  static void tile_##rows##_##vectors(const Block *block, Size row, Size column, const float *b) {                     \
    if (vectors > PANEL_VECTORS || (vectors == PANEL_VECTORS && rows > 6))                                             \
      __builtin_unreachable();                                                                                         \
    else if (block->has_pairs)                                                                                         \
      multiply_tile(block, row, column, b, rows, vectors, true);                                                       \
    else                                                                                                               \
      multiply_tile(block, row, column, b, rows, vectors, false);                                                      \
  }
// clang-format off
TILE(2, 1) TILE(4, 1) TILE(6, 1) TILE(8, 1)
TILE(2, 2) TILE(4, 2) TILE(6, 2) TILE(8, 2)
TILE(2, 3) TILE(4, 3) TILE(6, 3) TILE(8, 3)
TILE(2, 4) TILE(4, 4) TILE(6, 4)

static Tile *const TILES[4][4] = {
    {tile_2_1, tile_4_1, tile_6_1, tile_8_1},
    {tile_2_2, tile_4_2, tile_6_2, tile_8_2},
    {tile_2_3, tile_4_3, tile_6_3, tile_8_3},
    {tile_2_4, tile_4_4, tile_6_4, 0},
};
// clang-format on

void multiply_block(const Block *block) {
  Size strip = strip_for(block->panel);
  for (Size row = 0; row < block->height; row += strip) {
    Size rows = least(strip, block->height - row);
    const float *b = block->b;
    for (Size column = 0; column < block->width; column += block->panel, b += block->b_panels) {
      Size columns = least(block->panel, block->width - column);
      for (int at = 0; at < 2 && block->ahead; at++) fetch(block->ahead + at);
      TILES[(columns - 1) / LANES][(rows - 1) / 2](block, row, column, b);
    }
  }
}
