// Winograd's products: one for each of 36 points.
#pragma once
#include "../core/ahead.h"
#include "../products/tile.h"

enum { SIDE = 6, POINTS = SIDE * SIDE, SQUARE = POINTS * LANES };

/** A matrix for each point, in whole vectors. A row is a tile, or a source channel of the weights. */
typedef struct {
  float *data;
  Size point;
  Size row;
  Size vector;
  Size floats;
} Points;

/** Each square's points together. A transform writes that fast, and as a left operand it has constant strides. */
INLINE Points by_squares(float *data, Size rows, Size columns) {
  Size vector = rows * SQUARE + LINE;
  return (Points){data, LANES, SQUARE, vector, round_up(divide_up(columns, LANES) * vector, LINE)};
}

/** Each point's matrix together. The odd line between them keeps the 36 from competing for one set of the cache. */
INLINE Points by_points(float *data, Size rows, Size columns) {
  Size row = round_up(columns, LANES);
  Size point = round_up(rows * row, 2 * LINE) + LINE;
  return (Points){data, point, row, LANES, POINTS * point};
}

INLINE float *point_zero(Points points, Size row, Size column) {
  return points.data + row * points.row + column / LANES * points.vector;
}

typedef struct {
  /** By squares. */
  Points a;
  Points b;
  Points c;
  Size height;
  Size depth;
  Size width;
  bool accumulates;
  Ahead ahead[2];
} PointProducts;

/** c = a b, for a panel of columns at most. a and c have room for whole strips of rows. */
void multiply_points(PointProducts *products);
/** c = aᵀ b. c has room for whole vectors of rows. */
void multiply_points_across(PointProducts *products);
