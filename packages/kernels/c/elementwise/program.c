#include "program.h"
#include "../core/ahead.h"
#include "../core/functions.h"
#include "../core/random.h"

/** In the order of CODES in graph/src/compiler/fusion/formulas.ts. */
typedef enum {
  STORE,
  ACCUMULATE,
  LOAD,
  ADD,
  SUBTRACT,
  SUBTRACT_FROM,
  MULTIPLY,
  DIVIDE,
  DIVIDE_INTO,
  MAXIMUM,
  MINIMUM,
  AT_LEAST,
  AT_MOST,
  EQUAL,
  LESS,
  LESS_EQUAL,
  GREATER,
  GREATER_EQUAL,
  AND,
  OR,
  XOR,
  ADD_INTEGERS,
  EQUAL_INTEGERS,
  LESS_INTEGERS,
  GREATER_INTEGERS,
  SHIFT_RIGHT,
  MIX,
  TO_FLOAT,
  TO_BFLOAT16,
  SQUARE,
  SQUARE_ROOT,
  EXPONENTIAL,
  LOGARITHM,
  SIGMOID,
  TANH,
  ERF,
  CODES,
} Code;

enum { FLOATS_AHEAD = 512 };

Type lane_type(Call *call, const Tensor *tensor) {
  Type type = tensor->type;
  require(call, type == FLOAT32 || type == INT32 || type == INT64 || type == BOOL, "a tensor has the wrong dtype");
  return type;
}

static uint32_t bits_of(Call *call, const Tensor *tensor) {
  return lane_of(take_view(call, tensor, lane_type(call, tensor), &(Axes){0}), tensor->type);
}

void take_program(Call *call, Program *program, int inputs, int outputs) {
  program->far_count = 0;
  program->first_output = inputs;
  program->streams = inputs + outputs;
  int given = take_size_in(call, 0, MOST_SLOTS - program->streams);
  for (int at = 0; at < given; at++) program->scalar_bits[at] = bits_of(call, take_tensor(call));
  program->scalars = given + take_size_in(call, 0, MOST_SLOTS - program->streams - given);
  for (int at = given; at < program->scalars; at++) program->scalar_bits[at] = take_size_in(call, 0, UINT32_MAX);
  int first_temporary = program->streams + program->scalars;
  program->slots = first_temporary + take_size_in(call, 0, MOST_SLOTS - first_temporary);
  program->length = take_size_in(call, 1, MOST_INSTRUCTIONS);
  for (int at = 0; at < program->length; at++) {
    Code code = program->instructions[at].code = take_size_in(call, 0, CODES - 1);
    program->instructions[at].slot = take_size_in(call, code <= ACCUMULATE ? inputs : 0, program->slots - 1);
  }
}

void start_program(const Program *program, float *room) {
  for (int at = 0; at < program->scalars; at++)
    fill_floats(room + (program->streams + at) * CHUNK, (Floats)(program->scalar_bits[at] + (Words){0}), CHUNK);
}

// The accumulator stays in registers only if every case is written out in the one function.
#define EACH(code, expression)                                                                                         \
  case code:                                                                                                           \
    UNROLLED for (int at = 0; at < CHUNK_VECTORS; at++) {                                                              \
      __attribute__((unused)) Floats x = values[at], y = load(operand + at * LANES);                                   \
      values[at] = (Floats)(expression);                                                                               \
    }                                                                                                                  \
    break

/** Whole chunks. `slots` has the first address of each, and those of the streams are moved on. */
static void run_chunks(const Program *program, float **slots, Size chunks) {
  Floats values[CHUNK_VECTORS] = {0};
  for (; chunks > 0; chunks--) {
    for (int step = 0; step < program->length; step++) {
      float *operand = slots[program->instructions[step].slot];
      switch ((Code)program->instructions[step].code) {
      case STORE:
        UNROLLED for (int at = 0; at < CHUNK_VECTORS; at++) store(operand + at * LANES, values[at]);
        break;
      case ACCUMULATE:
        UNROLLED for (int at = 0; at < CHUNK_VECTORS; at++)
            store(operand + at * LANES, load(operand + at * LANES) + values[at]);
        break;
        EACH(LOAD, y);
        EACH(ADD, x + y);
        EACH(SUBTRACT, x - y);
        EACH(SUBTRACT_FROM, y - x);
        EACH(MULTIPLY, x * y);
        EACH(DIVIDE, x / y);
        EACH(DIVIDE_INTO, y / x);
        EACH(MAXIMUM, choose(y == y, at_least(x, y), y));
        EACH(MINIMUM, choose(y == y, at_most(x, y), y));
        EACH(AT_LEAST, at_least(x, y));
        EACH(AT_MOST, at_most(x, y));
        EACH(EQUAL, x == y);
        EACH(LESS, x < y);
        EACH(LESS_EQUAL, x <= y);
        EACH(GREATER, x > y);
        EACH(GREATER_EQUAL, x >= y);
        EACH(AND, (Ints)x & (Ints)y);
        EACH(OR, (Ints)x | (Ints)y);
        EACH(XOR, (Ints)x ^ (Ints)y);
        EACH(ADD_INTEGERS, (Words)x + (Words)y);
        EACH(EQUAL_INTEGERS, (Ints)x == (Ints)y);
        EACH(LESS_INTEGERS, (Ints)x < (Ints)y);
        EACH(GREATER_INTEGERS, (Ints)x > (Ints)y);
        EACH(SHIFT_RIGHT, (Words)x >> ((Words)y & 31));
        EACH(MIX, mix((Words)x, (Words)y));
        EACH(TO_FLOAT, __builtin_convertvector((Ints)x, Floats));
        EACH(TO_BFLOAT16, to_bfloat16(x));
        EACH(SQUARE, x * x);
        EACH(SQUARE_ROOT, square_root(x));
        EACH(EXPONENTIAL, exponential(x));
        EACH(LOGARITHM, logarithm(x));
        EACH(SIGMOID, sigmoid(x));
        EACH(TANH, hyperbolic_tangent(x));
        EACH(ERF, error_function(x));
      default:
        __builtin_unreachable();
      }
    }
    for (int stream = 0; stream < program->streams; stream++) slots[stream] += CHUNK;
    for (int stream = 0; stream < program->far_count; stream++)
      UNROLLED for (int at = 0; at < CHUNK; at += LINE)
          __builtin_prefetch(slots[program->far[stream]] + FLOATS_AHEAD + at, 0, 2);
  }
}

void run_program(const Program *program, float *room, float *const *streams, Size count) {
  float *slots[MOST_SLOTS];
  for (int slot = 0; slot < program->slots; slot++)
    slots[slot] = slot < program->streams ? streams[slot] : room + slot * CHUNK;
  run_chunks(program, slots, count / CHUNK);
  Size rest = count % CHUNK;
  if (rest == 0) return;
  // The last few go through the room, which is a whole chunk long. Outputs are copied in too, for those that are sums.
  for (int stream = 0; stream < program->streams; stream++) {
    slots[stream] = room + stream * CHUNK;
    const float *from = streams[stream] + count - rest;
    for (Size at = 0; at < CHUNK; at += LANES)
      store(slots[stream] + at, at < rest ? load_first(from + at, rest - at) : splat(0));
  }
  run_chunks(program, slots, 1);
  for (int stream = program->first_output; stream < program->streams; stream++)
    copy_floats(streams[stream] + count - rest, room + stream * CHUNK, rest);
}
