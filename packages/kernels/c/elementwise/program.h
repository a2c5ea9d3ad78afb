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
  uint32_t scalar_bits[MOST_SLOTS];
  struct {
    uint8_t code;
    uint8_t slot;
  } instructions[MOST_INSTRUCTIONS];
} Program;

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
