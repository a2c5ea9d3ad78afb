#include "points.h"

INLINE void store_sums(Sums sums, int rows, int vectors, float *c, const Points *layout, bool accumulates) {
  Size row = layout->row;
  Size vector = layout->vector;
  UNROLLED for (int i = 0; i < rows; i++, c += row) {
    UNROLLED for (int j = 0; j < vectors; j++)
        store(c + j * vector, accumulates ? sums[i][j] + load(c + j * vector) : sums[i][j]);
  }
}

INLINE void multiply_strips(PointProducts *job, int vectors) {
  const int rows = strip_for(vectors * LANES);
  for (int at = 0; at < 2; at++)
    job->ahead[at] = paced(job->ahead[at], POINTS * divide_up(job->height, rows) * divide_up(job->depth, LANES));
  Size b_row = job->b.row;
  Size b_vector = job->b.vector;
  for (int point = 0; point < POINTS; point++) {
    for (Size row = 0; row < job->height; row += rows) {
      Sums sums;
      clear_sums(sums, rows, vectors);
      const float *first = job->a.data + row * SQUARE + point * LANES;
      const float *b = job->b.data + point * job->b.point;
      for (Size left = job->depth; left > 0; left -= LANES, first += job->a.vector) {
        fetch(&job->ahead[0]);
        fetch(&job->ahead[1]);
        const float *a[8];
        UNROLLED for (int i = 0; i < rows; i++) a[i] = first + i * SQUARE;
        // The lines of a later point, in case the second cache could not hold them all.
        if (job->depth > 64) UNROLLED for (int i = 0; i < rows; i++) __builtin_prefetch(a[i] + 2 * LINE, 0, 2);
        if (left >= LANES) {
#pragma GCC unroll 4
          for (int k = 0; k < LANES; k++, b += b_row) add_products(sums, rows, vectors, a, k, b, b_vector, false);
        } else {
          for (Size k = 0; k < left; k++, b += b_row) add_products(sums, rows, vectors, a, k, b, b_vector, false);
        }
      }
      float *c = job->c.data + point * job->c.point + row * job->c.row;
      if (job->accumulates)
        store_sums(sums, rows, vectors, c, &job->c, true);
      else
        store_sums(sums, rows, vectors, c, &job->c, false);
    }
  }
}

void multiply_points(PointProducts *job) {
  Size vectors = divide_up(job->width, LANES);
  if (vectors == 1)
    multiply_strips(job, 1);
  else if (vectors == 2)
    multiply_strips(job, 2);
  else if (vectors == 3 && PANEL_VECTORS > 2)
    multiply_strips(job, least(3, PANEL_VECTORS));
  else
    multiply_strips(job, PANEL_VECTORS);
}

/** A strip's rows are lanes of one vector of a. */
INLINE void multiply_lanes(PointProducts *job, int point, Size column, int vectors) {
  const int rows = least(strip_for(vectors * LANES) == 8 ? 8 : 4, LANES);
  Size b_vector = job->b.vector;
  for (Size row = 0; row < job->height; row += rows) {
    fetch(&job->ahead[0]);
    fetch(&job->ahead[1]);
    Sums sums;
    clear_sums(sums, rows, vectors);
    const float *first = point_zero(job->a, 0, row) + point * LANES + row % LANES;
    const float *b = point_zero(job->b, 0, column) + point * LANES;
#pragma GCC unroll 4
    for (Size left = job->depth; left > 0; left--, first += SQUARE, b += SQUARE) {
      const float *a[8];
      UNROLLED for (int i = 0; i < rows; i++) a[i] = first + i;
      add_products(sums, rows, vectors, a, 0, b, b_vector, false);
    }
    float *c = point_zero(job->c, row, column) + point * job->c.point;
    if (job->accumulates)
      store_sums(sums, rows, vectors, c, &job->c, true);
    else
      store_sums(sums, rows, vectors, c, &job->c, false);
  }
}

void multiply_points_across(PointProducts *job) {
  Size panel = panel_for(job->width);
  for (int at = 0; at < 2; at++)
    job->ahead[at] = paced(job->ahead[at], POINTS * divide_up(job->height, 8) * divide_up(job->width, panel));
  for (int point = 0; point < POINTS; point++) {
    for (Size column = 0; column < job->width; column += panel) {
      Size vectors = divide_up(least(panel, job->width - column), LANES);
      if (vectors == 1)
        multiply_lanes(job, point, column, 1);
      else if (vectors == 2)
        multiply_lanes(job, point, column, 2);
      else if (vectors == 3 && PANEL_VECTORS > 2)
        multiply_lanes(job, point, column, least(3, PANEL_VECTORS));
      else
        multiply_lanes(job, point, column, PANEL_VECTORS);
    }
  }
}
