#include "transforms.h"

#define NEAR 0.75f
#define FAR 1.5f

static const float NEAR_POWERS[] = {1, NEAR, 0.5625f, 0.421875f, 0.31640625f};
static const float FAR_POWERS[] = {1, FAR, 2.25f, 3.375f, 5.0625f};
/** For each point, 1 over the product of its distances to the others. */
static const float SCALES[SIDE] = {64 / 81.f, -128 / 243.f, -128 / 243.f, 32 / 243.f, 32 / 243.f, 1};

INLINE Floats plus_times(Floats sum, float factor, Floats x) {
  return multiply_add(splat(factor), x, sum);
}

/** A polynomial of `terms` coefficients, at each point. */
INLINE void evaluate(const Floats *coefficients, int terms, Floats *values) {
  UNROLLED for (int pair = 0; pair < 2; pair++) {
    const float *powers = pair == 0 ? NEAR_POWERS : FAR_POWERS;
    Floats even = coefficients[0];
    Floats odd = coefficients[1];
    UNROLLED for (int at = 2; at < terms; at++) {
      if (at % 2 == 0)
        even = plus_times(even, powers[at], coefficients[at]);
      else
        odd = plus_times(odd, powers[at - 1], coefficients[at]);
    }
    values[2 * pair + 1] = plus_times(even, powers[1], odd);
    values[2 * pair + 2] = plus_times(even, -powers[1], odd);
  }
  values[0] = coefficients[0];
  values[5] = coefficients[terms - 1];
}

/** The transpose of `evaluate`. */
INLINE void collect(const Floats *values, int terms, Floats *coefficients) {
  Floats near[2] = {values[1] + values[2], values[1] - values[2]};
  Floats far[2] = {values[3] + values[4], values[3] - values[4]};
  coefficients[0] = values[0] + near[0] + far[0];
  UNROLLED for (int at = 1; at < terms; at++) {
    Floats first =
        at == terms - 1 ? plus_times(values[5], NEAR_POWERS[at], near[at % 2]) : NEAR_POWERS[at] * near[at % 2];
    coefficients[at] = plus_times(first, FAR_POWERS[at], far[at % 2]);
  }
}

/** The transpose of interpolation, without its scales. */
INLINE void spread(const Floats *d, Floats *values) {
  const float near = NEAR * NEAR;
  const float far = FAR * FAR;
  values[0] = plus_times(plus_times(d[4], -(near + far), d[2]), near * far, d[0]);
  values[5] = plus_times(plus_times(d[5], -(near + far), d[3]), near * far, d[1]);
  UNROLLED for (int pair = 0; pair < 2; pair++) {
    Floats even = plus_times(d[4], pair == 0 ? -far : -near, d[2]);
    Floats odd = plus_times(d[3], pair == 0 ? -far : -near, d[1]);
    values[2 * pair + 1] = plus_times(even, pair == 0 ? NEAR : FAR, odd);
    values[2 * pair + 2] = plus_times(even, pair == 0 ? -NEAR : -FAR, odd);
  }
}

/** A square of pixels, of which those outside the image are zeros. */
typedef struct {
  float *corner;
  Size row;
  Size pixel;
  Size first_y;
  Size end_y;
  Size first_x;
  Size end_x;
} Square;

typedef struct {
  Size sample;
  Size down;
  Size across;
} Place;

static Place place_of(const Tiles *tiles, Size tile) {
  return (Place){tile / tiles->across / tiles->down, tile / tiles->across % tiles->down, tile % tiles->across};
}

/** Gives the square of the tile at `place`, and moves that on to the next. */
INLINE Square next_square(const Tiles *tiles, Place *place, const Images *images, Size top, Size left) {
  Size y = top + place->down * tiles->step;
  Size x = left + place->across * tiles->step;
  Square square = {pixel_at(images, place->sample, y, x),
                   images->width * images->channels,
                   images->channels,
                   -y,
                   images->height - y,
                   -x,
                   images->width - x};
  if (++place->across == tiles->across) {
    place->across = 0;
    if (++place->down == tiles->down) *place = (Place){place->sample + 1, 0, 0};
  }
  return square;
}

Ahead rows_under(const Tiles *tiles, const Images *images, Patch patch, Size top, Size side) {
  if (patch.tiles <= 0) return (Ahead){0};
  Place first = place_of(tiles, patch.first_tile);
  Place last = place_of(tiles, patch.first_tile + patch.tiles - 1);
  const float *start = pixel_at(images, first.sample, most(top + first.down * tiles->step, 0), 0);
  const float *end = pixel_at(images, last.sample, least(top + last.down * tiles->step + side, images->height), 0);
  // A few tiles of a wide image would fetch far more than they read.
  if (end - start > 2 * patch.tiles * side * side * images->channels) return (Ahead){0};
  if (2 * patch.channels > images->channels) return (Ahead){.run = start, .length = end - start, .runs = end > start};
  return (Ahead){.run = start + patch.first_channel,
                 .length = patch.channels,
                 .stride = images->channels,
                 .runs = (end - start) / images->channels};
}

/** A side of 6 is a window, and a smaller one is results. */
INLINE void transform_square(const Square *square, Size channel, Size lanes, int side, bool is_whole, float *to) {
  Mask masks[SIDE];
  UNROLLED for (int x = 0; x < side; x++) masks[x] = mask_of(x >= square->first_x && x < square->end_x ? lanes : 0);
  Floats rows[SIDE][SIDE];
  Floats line[SIDE];
  Floats values[SIDE];
  const float *row = square->corner + channel;
  UNROLLED for (int y = 0; y < side; y++, row += square->row) {
    bool is_there = is_whole || (y >= square->first_y && y < square->end_y);
    UNROLLED for (int x = 0; x < side; x++) line[x] = is_whole   ? load(row + x * square->pixel)
                                                      : is_there ? load_masked(row + x * square->pixel, masks[x])
                                                                 : splat(0);
    if (side == SIDE)
      spread(line, rows[y]);
    else
      evaluate(line, side, rows[y]);
  }
  UNROLLED for (int x = 0; x < SIDE; x++) {
    UNROLLED for (int y = 0; y < side; y++) line[y] = rows[y][x];
    if (side == SIDE)
      spread(line, values);
    else
      evaluate(line, side, values);
    UNROLLED for (int y = 0; y < SIDE; y++) store(to + (x * SIDE + y) * LANES, values[y]);
  }
}

INLINE void transform_squares(const Tiles *tiles, const Images *from, Patch patch, Points to, int side) {
  Place place = place_of(tiles, patch.first_tile);
  for (Size tile = 0; tile < patch.tiles; tile++) {
    Square square = side == SIDE ? next_square(tiles, &place, from, tiles->top, tiles->left)
                                 : next_square(tiles, &place, from, 0, 0);
    bool is_inside = square.first_y <= 0 && square.first_x <= 0 && square.end_y >= side && square.end_x >= side;
    for (Size at = 0; at < patch.channels; at += LANES) {
      Size lanes = patch.channels - at;
      if (lanes >= LANES && is_inside)
        transform_square(&square, patch.first_channel + at, lanes, side, true, point_zero(to, tile, at));
      else
        transform_square(&square, patch.first_channel + at, lanes, side, false, point_zero(to, tile, at));
    }
  }
}

void transform_windows(const Tiles *tiles, const Images *from, Patch patch, Points to) {
  transform_squares(tiles, from, patch, to, SIDE);
}

void transform_results(const Tiles *tiles, const Images *from, Patch patch, Points to) {
  if (tiles->step == 4)
    transform_squares(tiles, from, patch, to, 4);
  else
    transform_squares(tiles, from, patch, to, 2);
}

/** The first half of recovering a square. */
INLINE void collect_columns(const float *from, Size point, int side, bool scales, Floats rows[SIDE][SIDE]) {
  UNROLLED for (int x = 0; x < SIDE; x++) {
    Floats values[SIDE];
    Floats line[SIDE];
    UNROLLED for (int y = 0; y < SIDE; y++, from += point) values[y] =
        scales ? load(from) * (SCALES[x] * SCALES[y]) : load(from);
    collect(values, side, line);
    UNROLLED for (int y = 0; y < side; y++) rows[y][x] = line[y];
  }
}

INLINE bool recover_squares(const Tiles *tiles, Points from, const float *bias, Patch patch, const Images *to,
                            int side) {
  // It stays 0 unless it meets an infinity or a NaN.
  Floats flaws = {0};
  Place place = place_of(tiles, patch.first_tile);
  for (Size tile = 0; tile < patch.tiles; tile++) {
    Square square = next_square(tiles, &place, to, 0, 0);
    for (Size at = 0; at < patch.channels; at += LANES) {
      Size lanes = patch.channels - at;
      Floats rows[SIDE][SIDE];
      collect_columns(point_zero(from, tile, at), from.point, side, false, rows);
      Floats shift = bias ? load_first(bias + patch.first_channel + at, lanes) : splat(0);
      Floats own = {0};
      UNROLLED for (int y = 0; y < side; y++) {
        if (y >= square.end_y) break;
        Floats line[SIDE];
        collect(rows[y], side, line);
        UNROLLED for (int x = 0; x < side; x++) {
          if (x >= square.end_x) break;
          float *pixel = square.corner + y * square.row + x * square.pixel + patch.first_channel + at;
          own = plus_times(own, 0, line[x]);
          store_first(pixel, line[x] + shift, lanes);
        }
      }
      flaws += own;
    }
  }
  return sum_of_lanes(flaws) == 0;
}

bool recover_results(const Tiles *tiles, Points from, const float *bias, Patch patch, const Images *to) {
  return tiles->step == 4 ? recover_squares(tiles, from, bias, patch, to, 4)
                          : recover_squares(tiles, from, bias, patch, to, 2);
}

INLINE void transform_kernel(const float *from, Size step, int side, float *to, Size point) {
  Floats rows[SIDE][SIDE];
  Floats line[SIDE];
  Floats values[SIDE];
  UNROLLED for (int y = 0; y < side; y++) {
    UNROLLED for (int x = 0; x < side; x++, from += step) line[x] = load(from);
    evaluate(line, side, rows[y]);
  }
  UNROLLED for (int x = 0; x < SIDE; x++) {
    UNROLLED for (int y = 0; y < side; y++) line[y] = rows[y][x];
    evaluate(line, side, values);
    UNROLLED for (int y = 0; y < SIDE; y++, to += point) store(to, values[y] * (SCALES[x] * SCALES[y]));
  }
}

void transform_weights(Size kernel, bool is_flipped, const float *from, Size step, Size rows, Size columns, Points to) {
  Size taps = kernel * kernel;
  for (Size row = 0; row < rows; row++) {
    for (Size at = 0; at < columns; at += LANES) {
      const float *first = from + (row * taps + (is_flipped ? taps - 1 : 0)) * step + at;
      if (kernel == 3)
        transform_kernel(first, is_flipped ? -step : step, 3, point_zero(to, row, at), to.point);
      else
        transform_kernel(first, is_flipped ? -step : step, 5, point_zero(to, row, at), to.point);
    }
  }
}

INLINE Floats recover_kernel(const float *from, Size point, Size lanes, int side, float *to, Size step) {
  Floats flaws = {0};
  Floats rows[SIDE][SIDE];
  collect_columns(from, point, side, true, rows);
  UNROLLED for (int y = 0; y < side; y++) {
    Floats line[SIDE];
    collect(rows[y], side, line);
    UNROLLED for (int x = 0; x < side; x++, to += step) {
      flaws = plus_times(flaws, 0, line[x]);
      store_first(to, line[x], lanes);
    }
  }
  return flaws;
}

bool recover_weights(Size kernel, Points from, Size rows, Size columns, float *to, Size step) {
  Floats flaws = {0};
  for (Size row = 0; row < rows; row++) {
    for (Size at = 0; at < columns; at += LANES) {
      const float *first = point_zero(from, row, at);
      float *into = to + row * kernel * kernel * step + at;
      flaws += kernel == 3 ? recover_kernel(first, from.point, columns - at, 3, into, step)
                           : recover_kernel(first, from.point, columns - at, 5, into, step);
    }
  }
  return sum_of_lanes(flaws) == 0;
}
