// Views [..., rows, depth] times [..., depth, columns], plus perhaps a bias [columns], and an epilogue.
// In the place of the second view there may be a packed weight, or its transpose.
#include "../core/kernels.h"
#include "../core/processor.h"
#include "epilogue.h"
#include <stdatomic.h>

static Matrices matrices_of(float *data, const Axes *axes) {
  int stack = axes->rank - 2;
  return (Matrices){data, some_axes(axes, 0, stack), some_axes(axes, stack, 1), some_axes(axes, stack + 1, 1)};
}

/** Rough cycles for a b: its multiply-adds in whole vectors, and the copies of its operands. */
static double cost_of(const Matrices *a, const Matrices *b) {
  double height = a->rows.sizes[0];
  double width = b->columns.sizes[0];
  Size vectors = divide_up(width, LANES);
  double packing = width * (b->columns.strides[0] == 1 ? 0.25 : 0.6) + (a->columns.strides[0] == 1 ? 0 : 0.5 * height);
  return a->columns.sizes[0] * (height * vectors * (vectors == 1 ? 0.7 : 0.55) + packing);
}

enum { LATE_COLUMNS = 512 };

static void follow_late(const void *context, Size index, float *room) {
  const Contraction *job = context;
  Size width = job->c.columns.sizes[0];
  Size row = index / divide_up(width, LATE_COLUMNS) * BAND;
  Size column = index % divide_up(width, LATE_COLUMNS) * LATE_COLUMNS;
  job->follower->run(job->follower->context, row, least(BAND, job->c.rows.sizes[0] - row), column,
                     least(LATE_COLUMNS, width - column), room);
}

/** AVX2's library composes the instruction, for the tests. Asking is slow in a virtual machine, so it is done once. */
static bool can_multiply_pairs(void) {
  static _Atomic int known;
  if (known == 0) known = processor_features();
  return LANES == 8 || (known & BFLOAT16);
}

void product(Call *call) {
  Axes c = take_shape(call, 2);
  Axes a = c;
  Axes b = c;
  int last = c.rank - 1;
  a.sizes[last] = b.sizes[last - 1] = take_size_in(call, 1, (Size)1 << 32);
  times(call, count_of(&c) / 64 + 1, a.sizes[last] / 64 + 1);
  Contraction job = {.in_bfloat16 = take_flag(call)};
  require(call, !job.in_bfloat16 || can_multiply_pairs(), "the processor has no bfloat16 instructions");
  float *data = take_view(call, take_tensor(call), FLOAT32, &a);
  job.a = matrices_of(data, &a);
  Weight weight;
  bool is_linear = false;
  if (take_flag(call)) {
    is_linear = take_flag(call);
    weight = take_weight(call, b.sizes[last - !is_linear], b.sizes[last - is_linear]);
    require(call, c.rank == 2 && weight.packing != NOT_PACKED, "a packed weight needs a product of two matrices");
    job.packed_b = &weight;
    job.b = (Matrices){(float *)weight.data, {0}, one_axis(weight.rows, weight.columns), one_axis(weight.columns, 1)};
    if (is_linear) job.b = transposed(job.b);
  } else {
    data = take_view(call, take_tensor(call), FLOAT32, &b);
    job.b = matrices_of(data, &b);
  }
  job.bias = take_optional(call, FLOAT32, count_of(&job.a.stack) * c.sizes[last]);
  Epilogue epilogue;
  Follower follower;
  if (take_flag(call)) {
    job.c = matrices_of(take_epilogue(call, &epilogue, &c), &c);
    follower = follower_of(&epilogue);
    job.follower = &follower;
  } else {
    job.c = matrices_of(take_output(call, FLOAT32, count_of(&c)), &c);
  }
  // (bᵀ aᵀ)ᵀ reads a layer's weights where they lie, which pays for a small batch.
  Contraction turned = {transposed(job.b), transposed(job.a), transposed(job.c), job.bias, job.in_bfloat16, NULL, NULL};
  Size result = c.sizes[last - 1] * c.sizes[last];
  bool turns = !job.packed_b && c.sizes[last] > 1 && c.sizes[last - 1] > 1 &&
               cost_of(&turned.a, &turned.b) + result < cost_of(&job.a, &job.b);
  bool has_followed = false;
  if (is_linear && c.sizes[0] <= FEW_ROWS && a.strides[1] == 1)
    multiply_few(call, job.c.data, job.a.data, a.strides[0], c.sizes[0], &weight, job.bias);
  else
    has_followed = contract(call, turns ? &turned : &job);
  if (!job.follower) return;
  Size pieces = divide_up(c.sizes[0], BAND) * divide_up(c.sizes[1], LATE_COLUMNS);
  if (!has_followed) run_tasks(call, follow_late, &job, pieces, result, follower.room_floats);
  finish_epilogue(call, &epilogue, &c);
}
