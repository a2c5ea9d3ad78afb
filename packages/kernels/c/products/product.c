// Views [..., rows, depth] times [..., depth, columns], plus perhaps a bias [columns].
#include "../core/kernels.h"
#include "contraction.h"

static Matrices matrices_of(float *data, const Axes *axes) {
  int stack = axes->rank - 2;
  return (Matrices){data, some_axes(axes, 0, stack), some_axes(axes, stack, 1), some_axes(axes, stack + 1, 1)};
}

void product(Call *call) {
  Axes c = take_shape(call, 2);
  Axes a = c;
  Axes b = c;
  int last = c.rank - 1;
  a.sizes[last] = b.sizes[last - 1] = take_size_in(call, 1, (Size)1 << 32);
  times(call, count_of(&c) / 64 + 1, a.sizes[last] / 64 + 1);
  Contraction job = {.in_bfloat16 = take_flag(call)};
  float *data = take_view(call, take_tensor(call), FLOAT32, &a);
  job.a = matrices_of(data, &a);
  data = take_view(call, take_tensor(call), FLOAT32, &b);
  job.b = matrices_of(data, &b);
  job.bias = take_optional(call, FLOAT32, count_of(&job.a.stack) * c.sizes[last]);
  job.c = matrices_of(take_output(call, FLOAT32, count_of(&c)), &c);
  contract(call, &job);
}
