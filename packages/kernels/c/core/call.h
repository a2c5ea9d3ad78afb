// What a kernel is given: whole numbers that describe the job, and tensors, both of which it takes in order.
// It trusts neither. A check that fails leaves the kernel at once, so checks are made on the calling thread, outside
// tasks.
#pragma once
#include "vector.h"
#include <setjmp.h>
#include <stddef.h>

/** ONNX's numbers for them. */
typedef enum { FLOAT32 = 1, UINT8 = 2, INT8 = 3, INT32 = 6, INT64 = 7, BOOL = 9, BFLOAT16_BITS = 16 } Type;

typedef struct {
  void *data;
  Size count;
  Type type;
} Tensor;

INLINE Size bytes_in(Type type) {
  return type == BOOL || type == UINT8 || type == INT8 ? 1 : type == BFLOAT16_BITS ? 2 : type == INT64 ? 8 : 4;
}

enum { MOST_RANK = 8, MOST_TENSORS = 64, MOST_BLOCKS = 16, SMALL_BYTES = 1 << 15 };

typedef struct {
  const Size *words;
  Size word_count;
  Tensor inputs[MOST_TENSORS];
  int input_count;
  Tensor outputs[MOST_TENSORS];
  int output_count;
  int threads;
  void *host;

  // The rest is call.c's own.
  Size words_taken;
  int inputs_taken;
  int outputs_taken;
  const char *problem;
  jmp_buf exit;
  void *blocks[MOST_BLOCKS];
  int block_count;
  Size small_used;
  _Alignas(64) char small[SMALL_BYTES];
} Call;

/** Gives NULL, or what was wrong. */
const char *run_kernel(Size kernel, Call *call);

// What the host provides: ONNX Runtime, or the tests' driver. Memory is aligned to 64 bytes, or NULL.
void *host_allocate(Call *call, size_t bytes);
void host_free(Call *call, void *block);
void host_parallel(Call *call, void (*work)(void *, size_t), size_t workers, void *context);

_Noreturn void refuse(Call *call, const char *problem);

INLINE void require(Call *call, bool holds, const char *problem) {
  if (!holds) refuse(call, problem);
}

/** From 0 to 2³². */
Size take_size(Call *call);
Size take_size_in(Call *call, Size lowest, Size highest);
bool take_flag(Call *call);
/** A float32, which is given as its bits. */
float take_number(Call *call);
/** The product of sizes, which may not pass 2⁴⁰. */
Size times(Call *call, Size a, Size b);

const Tensor *take_tensor(Call *call);
const Tensor *take_result(Call *call);
const void *take_input(Call *call, Type type, Size count);
/** A flag says whether it is there. */
const void *take_optional(Call *call, Type type, Size count);
void *take_output(Call *call, Type type, Size count);

/** Indices that count through `sizes`, the last one fastest, and how far each moves in memory. */
typedef struct {
  int rank;
  Size sizes[MOST_RANK];
  Size strides[MOST_RANK];
} Axes;

/** A rank and sizes, with the strides of a dense array. */
Axes take_shape(Call *call, int lowest_rank);
/** An offset and strides, for the sizes that `axes` has. All that they reach must lie in the tensor. */
void *take_view(Call *call, const Tensor *tensor, Type type, Axes *axes);
Axes some_axes(const Axes *axes, int first, int rank);
Size count_of(const Axes *axes);
Size offset_at(const Axes *axes, Size index);
void list_offsets(const Axes *axes, Size first, Size count, Size *offsets);

/** Room for so many floats, until the kernel ends or gives it back. */
float *take_scratch(Call *call, Size floats);
/** What was taken after `block` must have been given back already. */
void give_back(Call *call, const float *block);

/** `scratch` is the thread's own, and its first 64 bytes start as zeros. What a task computes may depend on its index
 * alone. */
typedef void Task(const void *job, Size index, float *scratch);

/** `cycles` is a rough cost of all the tasks, which decides how many threads are worth waking. */
void run_tasks(Call *call, Task *task, const void *job, Size count, Size cycles, Size scratch_floats);
int threads_for(const Call *call, Size cycles);

/** total = Σ parts, in their order. */
void add_parts(Call *call, float *total, const float *parts, Size part_count, Size count);
