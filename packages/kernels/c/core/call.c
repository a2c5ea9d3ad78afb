#include "call.h"
#include "kernels.h"

/** In the order of KERNELS in graph/src/compiler/kernels/call.ts. */
static void (*const KERNELS[])(Call *) = {
    elementwise,
    random_keys,
    total,
    moments,
    product,
    convolution,
    convolution_input_gradient,
    convolution_weight_gradient,
    pool,
    pool_backward,
    row_norm,
    row_norm_backward,
    attention,
    attention_backward,
    cross_entropy,
    cross_entropy_backward,
    scatter_rows,
    recurrence,
    recurrence_backward,
    linear_cross_entropy,
    linear_cross_entropy_weight_gradient,
    cached_attention,
};

const char *run_kernel(Size kernel, Call *call) {
  if (kernel < 0 || kernel >= (Size)(sizeof KERNELS / sizeof *KERNELS)) return "there is no such kernel";
  call->words_taken = call->small_used = 0;
  call->inputs_taken = call->outputs_taken = call->block_count = 0;
  call->problem = NULL;
  if (setjmp(call->exit) == 0) {
    KERNELS[kernel](call);
    require(call, call->words_taken == call->word_count, "it was given too many settings");
    require(call, call->inputs_taken == call->input_count, "it was given too many inputs");
    require(call, call->outputs_taken == call->output_count, "it was given too many outputs");
  }
  while (call->block_count > 0) host_free(call, call->blocks[--call->block_count]);
  return call->problem;
}

void refuse(Call *call, const char *problem) {
  call->problem = problem;
  longjmp(call->exit, 1);
}

Size take_size_in(Call *call, Size lowest, Size highest) {
  require(call, call->words_taken < call->word_count, "a setting is missing");
  Size word = call->words[call->words_taken++];
  require(call, word >= lowest && word <= highest, "a setting is out of range");
  return word;
}

Size take_size(Call *call) {
  return take_size_in(call, 0, (Size)1 << 32);
}

bool take_flag(Call *call) {
  return take_size_in(call, 0, 1);
}

float take_number(Call *call) {
  uint32_t bits = take_size_in(call, 0, UINT32_MAX);
  float number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

Size times(Call *call, Size a, Size b) {
  Size result;
  require(call, !__builtin_mul_overflow(a, b, &result) && result <= (Size)1 << 40, "the sizes are too large");
  return result;
}

const Tensor *take_tensor(Call *call) {
  require(call, call->inputs_taken < call->input_count, "an input is missing");
  return &call->inputs[call->inputs_taken++];
}

const Tensor *take_result(Call *call) {
  require(call, call->outputs_taken < call->output_count, "an output is missing");
  return &call->outputs[call->outputs_taken++];
}

const void *take_input(Call *call, Type type, Size count) {
  const Tensor *tensor = take_tensor(call);
  require(call, tensor->type == type && tensor->count == count, "an input has the wrong size or dtype");
  return tensor->data;
}

const void *take_optional(Call *call, Type type, Size count) {
  return take_flag(call) ? take_input(call, type, count) : NULL;
}

void *take_output(Call *call, Type type, Size count) {
  const Tensor *tensor = take_result(call);
  require(call, tensor->type == type && tensor->count == count, "an output has the wrong size or dtype");
  return tensor->data;
}

Axes take_shape(Call *call, int lowest_rank) {
  Axes axes = {.rank = take_size_in(call, lowest_rank, MOST_RANK)};
  for (int axis = 0; axis < axes.rank; axis++) axes.sizes[axis] = take_size_in(call, 1, (Size)1 << 32);
  Size stride = 1;
  for (int axis = axes.rank - 1; axis >= 0; axis--) {
    axes.strides[axis] = stride;
    stride = times(call, stride, axes.sizes[axis]);
  }
  return axes;
}

void *take_view(Call *call, const Tensor *tensor, Type type, Axes *axes) {
  require(call, tensor->type == type, "a tensor has the wrong dtype");
  Size offset = take_size(call);
  Size last = offset;
  for (int axis = 0; axis < axes->rank; axis++) {
    axes->strides[axis] = take_size(call);
    last += times(call, axes->strides[axis], axes->sizes[axis] - 1);
  }
  require(call, last < tensor->count, "a view reaches past its tensor");
  return (char *)tensor->data + offset * bytes_in(type);
}

Axes some_axes(const Axes *axes, int first, int rank) {
  Axes some = {.rank = rank};
  for (int axis = 0; axis < rank; axis++) {
    some.sizes[axis] = axes->sizes[first + axis];
    some.strides[axis] = axes->strides[first + axis];
  }
  return some;
}

Size count_of(const Axes *axes) {
  Size count = 1;
  for (int axis = 0; axis < axes->rank; axis++) count *= axes->sizes[axis];
  return count;
}

Size offset_at(const Axes *axes, Size index) {
  Size offset = 0;
  for (int axis = axes->rank - 1; axis >= 0 && index > 0; axis--) {
    offset += index % axes->sizes[axis] * axes->strides[axis];
    index /= axes->sizes[axis];
  }
  return offset;
}

void list_offsets(const Axes *axes, Size first, Size count, Size *offsets) {
  if (count == 0) return;
  int last = axes->rank - 1;
  Size places[MOST_RANK];
  Size offset = 0;
  for (int axis = last; axis >= 0; axis--) {
    places[axis] = first % axes->sizes[axis];
    first /= axes->sizes[axis];
    offset += places[axis] * axes->strides[axis];
  }
  Size stride = axes->strides[last];
  while (count > 0) {
    Size run = least(count, axes->sizes[last] - places[last]);
    for (Size at = 0; at < run; at++, offset += stride) *offsets++ = offset;
    count -= run;
    places[last] += run;
    for (int axis = last; axis > 0 && places[axis] == axes->sizes[axis]; axis--) {
      offset += axes->strides[axis - 1] - places[axis] * axes->strides[axis];
      places[axis] = 0;
      places[axis - 1]++;
    }
  }
}

float *take_scratch(Call *call, Size floats) {
  Size bytes = round_up(most(times(call, floats, sizeof(float)), 1), 64);
#ifndef __SANITIZE_ADDRESS__
  if (call->small_used + bytes <= SMALL_BYTES) {
    call->small_used += bytes;
    return (float *)(call->small + call->small_used - bytes);
  }
#endif
  void *block = call->block_count < MOST_BLOCKS ? host_allocate(call, bytes) : NULL;
  require(call, block != NULL, "Failed to allocate memory");
  return call->blocks[call->block_count++] = block;
}

void give_back(Call *call, const float *block) {
  uintptr_t into_small = (uintptr_t)block - (uintptr_t)call->small;
  if (into_small < SMALL_BYTES) call->small_used = into_small;
  for (int at = call->block_count - 1; at >= 0; at--) {
    if (call->blocks[at] != block) continue;
    host_free(call, call->blocks[at]);
    call->blocks[at] = call->blocks[--call->block_count];
  }
}
