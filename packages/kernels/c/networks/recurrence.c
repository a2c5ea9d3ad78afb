// An LSTM or a GRU over a whole sequence, and its gradient. The products with the input are done before, for all steps.
//
//     projected  [steps, batch, gates · size]  W x, with the input's bias
//     weight     [gates · size, size]          R, and perhaps its bias [gates · size]
//     states     [steps + 1, batch, size]      in the order of time, with the initial one first, or in reverse, last
//     saved      [steps, batch, 4 · size]      i, f, g and o; or r, z, n and the R h that went into n
//
// A task has the same few units at every step, so its part of the weight stays in its core's cache.
#include "../core/functions.h"
#include "../core/kernels.h"
#include "../products/block.h"

enum { ROWS = 2 * STRIPS, BACKWARD_UNITS = 2 * LANES, DEPTH = 256 };

typedef struct {
  Size steps;
  Size batch;
  Size size;
  /** 4 for an LSTM, and 3 for a GRU. */
  Size gates;
  /** Where i, f, g and o, or r, z and n, start in a row of gates. */
  Size places[4];
  bool is_reversed;
  const int32_t *lengths;
  const float *weight;
  const float *bias;
  const float *projected;
  float *hidden;
  float *cells;
  float *saved;
  float *packed;
  /** 0, 1, 2, … */
  Size *counting;
  /** The step that is under way. In the gradient, `later` is the one that was done before it, and either may be -1. */
  Size time;
  Size later;
  const float *hidden_upstream;
  /** The gradients of the projected input, and of R h, which in an LSTM is the same. */
  float *input_slopes;
  float *hidden_slopes;
  /** [batch, size]: what flows back to the state other than through R. In the end, the initial state's gradient. */
  float *hidden_carry;
  float *cell_carry;
} Job;

static Size state_before(const Job *job, Size row) {
  return ((job->time + job->is_reversed) * job->batch + row) * job->size;
}
static Size state_after(const Job *job, Size row) {
  return ((job->time + !job->is_reversed) * job->batch + row) * job->size;
}
static bool is_running(const Job *job, Size row) {
  return !job->lengths || job->time < job->lengths[row];
}

/** Rᵀ for a vector of units, as [size][gates][LANES]. */
static void pack_units(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size units = least(LANES, job->size - index * LANES);
  for (Size gate = 0; gate < job->gates; gate++) {
    Size columns[LANES];
    list_multiples(columns, units, job->size);
    const float *from = job->weight + (job->places[gate] + index * LANES) * job->size;
    pack_panel(job->packed + (index * job->size * job->gates + gate) * LANES, job->gates * LANES, from, job->counting,
               job->size, columns, units);
  }
}

/** [rows, depth] times a packed [depth][width], into [rows][width]. */
static void multiply_rows(const Job *job, float *c, const float *a, Size rows, Size depth, const float *b, Size width,
                          Ahead *ahead) {
  Size a_rows[ROWS];
  Size c_rows[ROWS];
  list_multiples(a_rows, rows, depth);
  list_multiples(c_rows, rows, width);
  Size step = even_block(depth, DEPTH, 1);
  Block block = {rows,  width, step,   a,     a_rows, job->counting, b,    panel_for(width), panel_for(width),
                 width, c,     c_rows, false, NULL,   false,         ahead};
  for (int at = 0; at < 2; at++) ahead[at] = paced(ahead[at], tiles_in(&block) * divide_up(depth, step));
  for (Size k = 0; k < depth; k += step, block.a += step, block.b += step * width, block.accumulates = true) {
    block.depth = least(step, depth - k);
    multiply_block(&block);
  }
}

/** Some units of each of `gates` gates, in some rows of this step. */
static Ahead gates_ahead(const Job *job, const float *all, Size gates, Size first, Size rows, Size unit, Size units) {
  if (job->time < 0) return (Ahead){0};
  return (Ahead){.run = all + (job->time * job->batch + first) * gates * job->size + unit,
                 .length = units,
                 .stride = job->size,
                 .runs = rows * gates};
}

static void advance_units(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size size = job->size;
  Size bands = divide_up(job->batch, ROWS);
  Size unit = index / bands * LANES;
  Size lanes = size - unit;
  Size first = index % bands * ROWS;
  Size rows = least(ROWS, job->batch - first);
  Size width = job->gates * LANES;
  const float *inputs = job->projected + (job->time * job->batch + first) * job->gates * size + unit;
  Ahead ahead[] = {gates_ahead(job, job->projected, job->gates, first, rows, unit, LANES),
                   gates_ahead(job, job->saved, 4, first, rows, unit, LANES)};
  float products[ROWS * 4 * LANES] __attribute__((aligned(64)));
  multiply_rows(job, products, job->hidden + state_before(job, first), rows, size,
                job->packed + unit * size * job->gates, width, ahead);

  for (Size row = first; row < first + rows; row++, inputs += job->gates * size) {
    Size before = state_before(job, row) + unit;
    Size after = state_after(job, row) + unit;
    Floats h = load_first(job->hidden + before, lanes);
    Floats c = job->cells ? load_first(job->cells + before, lanes) : h;
    Floats x[4] = {0};
    Floats r[4] = {0};
    Floats saved[4] = {0};
    UNROLLED for (int gate = 0; gate < 4; gate++) {
      if (gate >= job->gates) break;
      x[gate] = load_first(inputs + job->places[gate], lanes);
      r[gate] = load(products + (row - first) * width + gate * LANES);
      if (job->bias) r[gate] += load_first(job->bias + job->places[gate] + unit, lanes);
    }
    if (is_running(job, row)) {
      saved[0] = sigmoid(x[0] + r[0]);
      saved[1] = sigmoid(x[1] + r[1]);
      saved[2] = hyperbolic_tangent(x[2] + (job->cells ? r[2] : saved[0] * r[2]));
      saved[3] = job->cells ? sigmoid(x[3] + r[3]) : r[2];
      if (job->cells) c = saved[1] * c + saved[0] * saved[2];
      h = job->cells ? saved[3] * hyperbolic_tangent(c) : saved[2] + saved[1] * (h - saved[2]);
    }
    store_first(job->hidden + after, h, lanes);
    if (job->cells) store_first(job->cells + after, c, lanes);
    UNROLLED for (int at = 0; at < 4; at++)
        store_first(job->saved + ((job->time * job->batch + row) * 4 + at) * size + unit, saved[at], lanes);
  }
}

/** R for some units, as [gates · size][BACKWARD_UNITS]. */
static void pack_columns(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size depth = job->gates * job->size;
  float *to = job->packed + index * depth * BACKWARD_UNITS;
  for (Size k = 0; k < depth; k++) {
    for (Size at = 0, unit = index * BACKWARD_UNITS; at < BACKWARD_UNITS; at += LANES, unit += LANES)
      store(to + k * BACKWARD_UNITS + at,
            unit < job->size ? load_first(job->weight + k * job->size + unit, job->size - unit) : splat(0));
  }
}

/** `dh` is the gradient of one vector of a row's state after this step. */
static void differentiate_cell(const Job *job, Size row, Size unit, Floats dh) {
  Size size = job->size;
  Size lanes = size - unit;
  Size own = row * size + unit;
  Floats s[4];
  UNROLLED for (int at = 0; at < 4; at++) s[at] =
      load_first(job->saved + ((job->time * job->batch + row) * 4 + at) * size + unit, lanes);
  Floats slopes[4] = {0};
  Floats carry = dh;
  if (is_running(job, row) && job->cells) {
    Floats squashed = hyperbolic_tangent(load_first(job->cells + state_after(job, row) + unit, lanes));
    Floats dc = load_first(job->cell_carry + own, lanes) + dh * s[3] * (1 - squashed * squashed);
    slopes[0] = dc * s[2] * s[0] * (1 - s[0]);
    slopes[1] = dc * load_first(job->cells + state_before(job, row) + unit, lanes) * s[1] * (1 - s[1]);
    slopes[2] = dc * s[0] * (1 - s[2] * s[2]);
    slopes[3] = dh * squashed * s[3] * (1 - s[3]);
    store_first(job->cell_carry + own, dc * s[1], lanes);
    carry = splat(0);
  } else if (is_running(job, row)) {
    slopes[2] = dh * (1 - s[1]) * (1 - s[2] * s[2]);
    slopes[1] = dh * (load_first(job->hidden + state_before(job, row) + unit, lanes) - s[2]) * s[1] * (1 - s[1]);
    slopes[0] = slopes[2] * s[3] * s[0] * (1 - s[0]);
    carry = dh * s[1];
  }
  store_first(job->hidden_carry + own, carry, lanes);
  UNROLLED for (int gate = 0; gate < 4; gate++) {
    if (gate >= job->gates) break;
    Size at = (job->time * job->batch + row) * job->gates * size + job->places[gate] + unit;
    store_first(job->input_slopes + at, slopes[gate], lanes);
    if (!job->cells) store_first(job->hidden_slopes + at, gate == 2 ? slopes[2] * s[0] : slopes[gate], lanes);
  }
}

static void retrace_units(const void *context, Size index, float *scratch) {
  const Job *job = context;
  Size size = job->size;
  Size depth = job->gates * size;
  Size bands = divide_up(job->batch, ROWS);
  Size first_unit = index / bands * BACKWARD_UNITS;
  Size end_unit = least(first_unit + BACKWARD_UNITS, size);
  Size first = index % bands * ROWS;
  Size rows = least(ROWS, job->batch - first);
  Ahead ahead[] = {gates_ahead(job, job->saved, 4, first, rows, first_unit, BACKWARD_UNITS),
                   gates_ahead(job, job->input_slopes, job->gates, first, rows, first_unit, BACKWARD_UNITS)};
  float products[ROWS * BACKWARD_UNITS] __attribute__((aligned(64)));
  if (job->later < 0)
    fill_floats(products, splat(0), rows * BACKWARD_UNITS);
  else
    multiply_rows(job, products, job->hidden_slopes + (job->later * job->batch + first) * depth, rows, depth,
                  job->packed + first_unit * depth, BACKWARD_UNITS, ahead);

  for (Size row = first; row < first + rows; row++) {
    for (Size unit = first_unit; unit < end_unit; unit += LANES) {
      Size lanes = size - unit;
      float *carry = job->hidden_carry + row * size + unit;
      Floats dh = load(products + (row - first) * BACKWARD_UNITS + unit - first_unit) + load_first(carry, lanes);
      if (job->time < 0) {
        store_first(carry, dh, lanes);
        continue;
      }
      if (job->hidden_upstream)
        dh += load_first(job->hidden_upstream + (job->time * job->batch + row) * size + unit, lanes);
      differentiate_cell(job, row, unit, dh);
    }
  }
}

static Job take_job(Call *call) {
  Axes shape = take_shape(call, 3);
  require(call, shape.rank == 3 && shape.sizes[2] < 1 << 20, "a recurrence cannot have these sizes");
  Job job = {
      .steps = shape.sizes[0], .batch = shape.sizes[1], .size = shape.sizes[2], .gates = take_size_in(call, 3, 4)};
  for (Size gate = 0; gate < job.gates; gate++) job.places[gate] = take_size_in(call, 0, job.gates - 1) * job.size;
  job.is_reversed = take_flag(call);
  job.weight = take_input(call, FLOAT32, job.gates * job.size * job.size);
  job.lengths = take_optional(call, INT32, job.batch);
  job.counting = (Size *)take_scratch(call, most(job.size, DEPTH) * sizeof(Size) / sizeof(float));
  list_multiples(job.counting, most(job.size, DEPTH), 1);
  job.packed = take_scratch(call, round_up(job.size, BACKWARD_UNITS) * job.gates * job.size);
  return job;
}

static Size step_cycles(const Job *job) {
  return (job->batch + 8) * divide_up(job->size, LANES) * (job->gates * job->size / 2 + 100);
}

void recurrence(Call *call) {
  Job job = take_job(call);
  Size state = job.batch * job.size;
  job.projected = take_input(call, FLOAT32, job.steps * job.gates * state);
  job.bias = take_optional(call, FLOAT32, job.gates * job.size);
  job.saved = take_output(call, FLOAT32, job.steps * 4 * state);
  Size initial = job.is_reversed ? job.steps * state : 0;
  job.hidden = take_output(call, FLOAT32, (job.steps + 1) * state);
  copy_floats(job.hidden + initial, take_input(call, FLOAT32, state), state);
  if (job.gates == 4) {
    job.cells = take_output(call, FLOAT32, (job.steps + 1) * state);
    copy_floats(job.cells + initial, take_input(call, FLOAT32, state), state);
  }
  Size vectors = divide_up(job.size, LANES);
  run_tasks(call, pack_units, &job, vectors, job.gates * job.size * job.size, 0);
  for (Size step = 0; step < job.steps; step++) {
    job.time = job.is_reversed ? job.steps - 1 - step : step;
    run_tasks(call, advance_units, &job, vectors * divide_up(job.batch, ROWS), step_cycles(&job), 0);
  }
}

/** An output that starts as the upstream gradient of a last state, if there is one. */
static float *take_carry(Call *call, Size count) {
  float *carry = take_output(call, FLOAT32, count);
  const float *upstream = take_optional(call, FLOAT32, count);
  if (upstream)
    copy_floats(carry, upstream, count);
  else
    fill_floats(carry, splat(0), count);
  return carry;
}

void recurrence_backward(Call *call) {
  Job job = take_job(call);
  Size state = job.batch * job.size;
  job.saved = (float *)take_input(call, FLOAT32, job.steps * 4 * state);
  job.hidden = (float *)take_input(call, FLOAT32, (job.steps + 1) * state);
  if (job.gates == 4) job.cells = (float *)take_input(call, FLOAT32, (job.steps + 1) * state);
  job.hidden_upstream = take_optional(call, FLOAT32, job.steps * state);
  job.input_slopes = take_output(call, FLOAT32, job.steps * job.gates * state);
  job.hidden_slopes = job.cells ? job.input_slopes : take_output(call, FLOAT32, job.steps * job.gates * state);
  job.hidden_carry = take_carry(call, state);
  if (job.cells) job.cell_carry = take_carry(call, state);
  Size blocks = divide_up(job.size, BACKWARD_UNITS);
  run_tasks(call, pack_columns, &job, blocks, job.gates * job.size * job.size, 0);
  job.later = -1;
  for (Size step = 0; step <= job.steps; step++, job.later = job.time) {
    job.time = step == job.steps ? -1 : job.is_reversed ? step : job.steps - 1 - step;
    run_tasks(call, retrace_units, &job, blocks * divide_up(job.batch, ROWS), step_cycles(&job), 0);
  }
}
