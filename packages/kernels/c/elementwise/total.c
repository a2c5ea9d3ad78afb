// The sum of all the elements of some small tensors, each of which is not worth a kernel of its own.
#include "../core/kernels.h"

void total(Call *call) {
  Floats sums = {0};
  for (Size inputs = take_size(call); inputs > 0; inputs--) {
    Size count = take_size(call);
    const float *x = take_input(call, FLOAT32, count);
    Floats own = {0};
    for (Size at = 0; at < count; at += LANES) own += load_first(x + at, count - at);
    sums += own;
  }
  *(float *)take_output(call, FLOAT32, 1) = sum_of_lanes(sums);
}
