// An interpreter for elementwise formulas. It keeps CHUNK values in registers, as an accumulator that each instruction
// combines with an operand in memory, so a chain of ops costs one dispatch each and no store.
#pragma once
#include "../core/call.h"

enum { CHUNK_VECTORS = 8, CHUNK = CHUNK_VECTORS * LANES, MOST_INSTRUCTIONS = 400, MOST_SLOTS = 256 };

/**
 * Operands are numbered slots: the streams, which have a value for each element; the scalars; and the temporaries.
 * Every value is 32 bits, and a bool is all ones or all zeros.
 */
typedef struct {
  int streams;
  /** The streams from this one on are written to. */
  int first_output;
  int scalars;
  int slots;
  int length;
  /** The streams that come from beyond the core's own caches, and so are fetched ahead. The caller lists them. */
  int far_count;
  uint8_t far[MOST_TENSORS];
  uint32_t scalar_bits[MOST_SLOTS];
  struct {
    uint8_t code;
    uint8_t slot;
  } instructions[MOST_INSTRUCTIONS];
} Program;

/** An int64 is clamped, which leaves how it compares with any int32 but the least and the greatest. */
INLINE uint32_t lane_of(const char *element, Type type) {
  if (type == BOOL) return *element ? UINT32_MAX : 0;
  return type == INT64 ? most(least(*(const int64_t *)element, INT32_MAX), INT32_MIN) : *(const uint32_t *)element;
}

Type lane_type(Call *call, const Tensor *tensor);

/** Takes the scalar inputs, the constants, the number of temporaries and the instructions. */
void take_program(Call *call, Program *program, int inputs, int outputs);

/** How much room a thread needs for `start_program`. */
INLINE Size program_floats(const Program *program) {
  return program->slots * CHUNK;
}
void start_program(const Program *program, float *room);
/** Over `count` elements of each stream. An output may be the memory of an input that is not read after it is written.
 */
void run_program(const Program *program, float *room, float *const *streams, Size count);
