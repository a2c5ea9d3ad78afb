// Copies of operands in the order in which the micro-kernel reads them.
#include "block.h"

static bool is_run(const Size *offsets, Size count) {
  for (Size at = 1; at < count; at++)
    if (offsets[at] != offsets[0] + at) return false;
  return true;
}

/** Up to LANES columns. Steps that lie within a vector of one another come from one transpose. */
static void pack_across(float *to, Size step, const float *from, const Size *steps, Size depth, const Size *columns,
                        Size width, bool is_dense) {
  for (Size k = 0; k < depth;) {
    // The usual case, as in a transposed matrix.
    Size count = k + LANES <= depth && is_dense ? LANES : 1;
    while (count < LANES && k + count < depth && steps[k + count] > steps[k + count - 1] &&
           steps[k + count] - steps[k] < LANES)
      count++;
    Size span = steps[k + count - 1] - steps[k] + 1;
    Floats square[LANES];
    const float *first = from + steps[k];
    if (width >= LANES) {
      UNROLLED for (int j = 0; j < LANES; j++) square[j] = load_first(first + columns[j], span);
    } else {
      UNROLLED for (int j = 0; j < LANES; j++) square[j] = j < width ? load_first(first + columns[j], span) : splat(0);
    }
    transpose(square);
    if (count == span) {
      UNROLLED for (int at = 0; at < LANES; at++) if (at < count) store(to + (k + at) * step, square[at]);
    } else {
      Floats spilled[LANES];
      UNROLLED for (int at = 0; at < LANES; at++) spilled[at] = square[at];
      for (Size at = k; at < k + count; at++) store(to + at * step, spilled[steps[at] - steps[k]]);
    }
    k += count;
  }
}

void pack_panels(float *to, Size panel, Size depth_room, const float *from, const Size *steps, Size depth,
                 const Size *columns, Size width) {
  if (!is_run(columns, width)) {
    bool is_dense = is_run(steps, depth);
    for (Size j = 0; j < width; j += LANES)
      pack_across(to + j / panel * panel * depth_room + j % panel, panel, from, steps, depth, columns + j, width - j,
                  is_dense);
    return;
  }
  Size rows_ahead = 2 + 512 / width;
  for (Size k = 0; k < depth; k++) {
    const float *row = from + steps[k] + columns[0];
    const float *ahead = from + steps[least(k + rows_ahead, depth - 1)] + columns[0];
    float *into = to + k * panel;
    Size first = 0;
    for (; panel == PANEL && first + PANEL <= width; first += PANEL, into += PANEL * depth_room) {
      UNROLLED for (int j = 0; j < PANEL; j += LINE) __builtin_prefetch(ahead + first + j);
      UNROLLED for (int j = 0; j < PANEL; j += LANES) store(into + j, load(row + first + j));
    }
    for (; first < width; first += panel, into += panel * depth_room) {
      Size count = least(panel, width - first);
      Size j = 0;
      for (; j + LANES <= count; j += LANES) {
        __builtin_prefetch(ahead + first + j);
        store(into + j, load(row + first + j));
      }
      if (j < count) store(into + j, load_first(row + first + j, count - j));
    }
  }
}

void pack_panel(float *to, Size step, const float *from, const Size *steps, Size depth, const Size *columns,
                Size width) {
  pack_panels(to, step, depth, from, steps, depth, columns, width);
}

void transpose_floats(float *to, Size to_step, const float *from, Size from_step, Size height, Size width) {
  for (Size j = 0; j < width; j += LANES) {
    for (Size i = 0; i < height; i += LANES) {
      Floats square[LANES];
      UNROLLED for (int at = 0; at < LANES; at++) square[at] =
          load_first(from + least(i + at, height - 1) * from_step + j, width - j);
      transpose(square);
      UNROLLED for (int at = 0; at < LANES; at++) if (j + at < width)
          store_first(to + (j + at) * to_step + i, square[at], height - i);
    }
  }
}

void pack_strips(float *to, Size strip, Size strip_floats, const float *from, const Size *steps, Size depth,
                 Size height) {
  // Eight floats are one move. The next step overwrites those that are too many.
  enum { MOVED = 8, STEPS_AHEAD = 12 };
  for (Size k = 0; k < depth; k++) {
    const float *row = from + steps[k];
    const float *ahead = from + steps[least(k + STEPS_AHEAD, depth - 1)];
    for (Size i = 0; i < height + LINE - 1; i += LINE) __builtin_prefetch(ahead + least(i, height - 1));
    float *into = to + k * strip;
    Size i = 0;
    for (; i + MOVED <= height; i += strip, into += strip_floats) memcpy(into, row + i, MOVED * sizeof(float));
    for (; i < height; i += strip, into += strip_floats)
      for (Size at = 0; at < MOVED; at += LANES)
        store_first(into + at, load_first(row + i + at, most(height - i - at, 0)), MOVED - at);
  }
}
