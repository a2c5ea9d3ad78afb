#include "packed.h"
#include "block.h"

enum { LONGEST_RUN = 1024, PITCH = LONGEST_RUN + GROUP + 16, TASK_BYTES = 1 << 15, BYTES_AHEAD = 1024 };

INLINE Size group_bytes(Packing packing) {
  return (GROUP * 4) >> packing;
}

INLINE Size scales_in(Packing packing) {
  return packing == NIBBLES ? 2 : packing == BYTES;
}

Weight take_weight(Call *call, Size rows, Size columns) {
  static const Type TYPES[] = {FLOAT32, BFLOAT16_BITS, INT8, UINT8};
  Weight weight = {take_size_in(call, NOT_PACKED, NIBBLES), rows, columns, NULL, NULL};
  Size count = times(call, rows, columns);
  require(call, weight.packing == NOT_PACKED || columns % GROUP == 0, "a packed row must have whole groups");
  weight.data = take_input(call, TYPES[weight.packing], weight.packing == NIBBLES ? count / 2 : count);
  if (weight.packing >= BYTES)
    weight.scales = take_input(call, BFLOAT16_BITS, count / GROUP * scales_in(weight.packing));
  return weight;
}

Weight some_rows(const Weight *weight, Size first, Size rows) {
  Weight some = *weight;
  some.rows = rows;
  some.data += first * some.columns * group_bytes(some.packing) / GROUP;
  if (some.scales) some.scales += first * some.columns / GROUP * scales_in(some.packing);
  return some;
}

INLINE Floats splat_half(uint16_t bits) {
  return (Floats)(((uint32_t)bits << 16) + (Words){0});
}

/** Groups count on from one row to the next. */
INLINE void widen_group(Floats *to, Packing packing, const Weight *weight, Size group) {
  const char *data = weight->data + group * group_bytes(packing);
  if (packing == HALVES) {
    UNROLLED for (int at = 0; at < GROUP_VECTORS; at++) to[at] = load_halves(data + 2 * at * LANES);
  } else if (packing == BYTES) {
    Floats scale = splat_half(weight->scales[group]);
    UNROLLED for (int at = 0; at < GROUP_VECTORS; at++) to[at] =
        __builtin_convertvector(load_bytes(data + at * LANES), Floats) * scale;
  } else {
    Floats scale = splat_half(weight->scales[2 * group]);
    Floats offset = splat_half(weight->scales[2 * group + 1]);
    UNROLLED for (int at = 0; at < GROUP_VECTORS / 2; at++) {
      Ints pairs = load_bytes(data + at * LANES);
      to[at] = multiply_add(__builtin_convertvector(pairs & 15, Floats), scale, offset);
      to[at + GROUP_VECTORS / 2] = multiply_add(__builtin_convertvector(pairs >> 4 & 15, Floats), scale, offset);
    }
  }
}

INLINE void widen_as(Packing packing, float *to, Weight weight, Size first, Size end) {
  for (Size group = first; group < end; group++, to += GROUP) {
    Floats values[GROUP_VECTORS];
    widen_group(values, packing, &weight, group);
    UNROLLED for (int at = 0; at < GROUP_VECTORS; at++) store(to + at * LANES, values[at]);
  }
}

/** All the groups that a run of weights touches. */
static void widen(float *to, const Weight *weight, Size start, Size count) {
  Size first = start / GROUP;
  Size end = divide_up(start + count, GROUP);
  if (weight->packing == HALVES) widen_as(HALVES, to, *weight, first, end);
  if (weight->packing == BYTES) widen_as(BYTES, to, *weight, first, end);
  if (weight->packing == NIBBLES) widen_as(NIBBLES, to, *weight, first, end);
}

void copy_row(float *to, const Weight *weight, Size row) {
  if (weight->packing == NOT_PACKED)
    copy_floats(to, (const float *)weight->data + row * weight->columns, weight->columns);
  else
    widen(to, weight, row * weight->columns, weight->columns);
}

void pack_widened(float *to, Size panel, Size depth_room, const Weight *from, const Size *steps, Size depth,
                  const Size *columns, Size width) {
  _Alignas(64) float wide[LANES * PITCH];
  Size along[LONGEST_RUN];
  Size starts[LANES];
  bool is_by_steps = width == 1 || columns[1] == columns[0] + 1;
  const Size *lines = is_by_steps ? steps : columns;
  Size line_count = is_by_steps ? depth : width;
  Size length = is_by_steps ? width : depth;
  Size shift = is_by_steps ? columns[0] : steps[0];
  Size bytes = group_bytes(from->packing);
  list_multiples(along, length, 1);
  for (Size first = 0; first < line_count; first += LANES) {
    Size count = least(LANES, line_count - first);
    for (Size at = 0; at < count; at++) {
      const char *next = from->data + (lines[least(first + at + LANES, line_count - 1)] + shift) / GROUP * bytes;
      for (Size byte = 0; byte < length * bytes / GROUP; byte += 64) __builtin_prefetch(next + byte, 0, 2);
      Size start = lines[first + at] + shift;
      widen(wide + at * PITCH, from, start, length);
      starts[at] = at * PITCH + start % GROUP;
    }
    if (is_by_steps)
      pack_panels(to + first * panel, panel, depth_room, wide, starts, count, along, width);
    else
      pack_panel(to + first / panel * panel * depth_room + first % panel, panel, wide, along, depth, starts, count);
  }
}

typedef struct {
  float *c;
  const float *a;
  Size a_row;
  Size height;
  Weight weight;
  const float *bias;
  Size rows_in_a_task;
} Few;

/** One or two rows of a, by one row of the weight. */
INLINE void multiply_row(const Few *job, Packing packing, int count, Size i, Size row) {
  Size groups = job->weight.columns / GROUP;
  const float *a = job->a + i * job->a_row;
  Floats sums[2][GROUP_VECTORS] = {0};
  for (Size group = row * groups; group < (row + 1) * groups; group++, a += GROUP) {
    __builtin_prefetch((const void *)((uintptr_t)job->weight.data + group * group_bytes(packing) + BYTES_AHEAD));
    Floats values[GROUP_VECTORS];
    widen_group(values, packing, &job->weight, group);
    UNROLLED for (int k = 0; k < count; k++) UNROLLED for (int at = 0; at < GROUP_VECTORS; at++) sums[k][at] =
        multiply_add(load(a + k * job->a_row + at * LANES), values[at], sums[k][at]);
  }
  UNROLLED for (int k = 0; k < count; k++) {
    UNROLLED for (int half = GROUP_VECTORS / 2; half > 0; half /= 2) UNROLLED for (int at = 0; at < half; at++)
        sums[k][at] += sums[k][at + half];
    job->c[(i + k) * job->weight.rows + row] = sum_of_lanes(sums[k][0]) + (job->bias ? job->bias[row] : 0);
  }
}

INLINE void multiply_rows(const Few *job, Packing packing, Size first) {
  for (Size row = first; row < least(first + job->rows_in_a_task, job->weight.rows); row++) {
    for (Size i = 0; i + 1 < job->height; i += 2) multiply_row(job, packing, 2, i, row);
    if (job->height % 2) multiply_row(job, packing, 1, job->height - 1, row);
  }
}

static void multiply_task(const void *context, Size index, float *scratch) {
  Few job = *(const Few *)context;
  Size first = index * job.rows_in_a_task;
  if (job.weight.packing == HALVES) multiply_rows(&job, HALVES, first);
  if (job.weight.packing == BYTES) multiply_rows(&job, BYTES, first);
  if (job.weight.packing == NIBBLES) multiply_rows(&job, NIBBLES, first);
}

void multiply_few(Call *call, float *c, const float *a, Size a_row, Size height, const Weight *weight,
                  const float *bias) {
  Size row_bytes = weight->columns / GROUP * group_bytes(weight->packing);
  Few job = {c, a, a_row, height, *weight, bias, round_up(divide_up(TASK_BYTES, row_bytes), 16)};
  run_tasks(call, multiply_task, &job, divide_up(weight->rows, job.rows_in_a_task),
            weight->rows * weight->columns / 4 * divide_up(height, 2), 0);
}
