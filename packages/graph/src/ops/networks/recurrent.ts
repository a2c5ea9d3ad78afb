import { defineComposite, namedInputs, present } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { type Dim, multiplyDims, specialize } from "../../types/dim.js";
import { withGradient } from "../core/markers.js";
import { add, mul, sub } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { less, where } from "../elementwise/compare.js";
import { defineUnary } from "../elementwise/define.js";
import { relu } from "../elementwise/unary.js";
import { arange } from "../movement/arange.js";
import { chunk } from "../movement/chunk.js";
import { full, reshape, transpose } from "../movement/reshape.js";
import { concat, narrow } from "../movement/slice.js";
import { linear, product } from "../reductions/matmul.js";
import { sum } from "../reductions/reduce.js";
import { joinSteps, splitSteps } from "./steps.js";

/** `gates` is the order of the blocks of rows in the weights and biases: PyTorch's first, then ONNX's. */
export interface LstmCell {
  readonly kind: "lstm";
  readonly gates: "ifgo" | "iofg";
}

export interface GruCell {
  readonly kind: "gru";
  readonly gates: "rzn" | "zrn";
  /** Whether the reset gate scales the state's product, as in PyTorch, or the state that goes into it. */
  readonly linearBeforeReset: boolean;
}

export interface PlainCell {
  readonly kind: "plain";
  readonly activation: "tanh" | "relu";
}

export type RecurrentCell = LstmCell | GruCell | PlainCell;

/** One direction of one layer. The caller checks the shapes and the lengths. */
export interface Recurrence {
  /** [steps, batch, features], with at least one step. */
  readonly x: Value;
  /** [gates · size, features] */
  readonly inputWeight: Value;
  /** [gates · size, size] */
  readonly hiddenWeight: Value;
  /** Each [gates · size]. */
  readonly biases?: readonly [input: Value, hidden: Value];
  /** The hidden state, and then an LSTM's cell state. Each is [batch, size]. */
  readonly state: readonly Value[];
  /** int32 [batch]. Later steps are not read, leave the state as it is, and give zeros. */
  readonly lengths?: Value;
  /** Each sequence is read from its last step to its first. */
  readonly reverse: boolean;
}

export interface RecurrenceResult {
  /** The hidden state after each step: [steps, batch, size]. */
  readonly output: Value;
  readonly state: readonly Value[];
}

export interface RecurrenceAttributes {
  readonly cell: RecurrentCell;
  readonly reverse: boolean;
  readonly names: readonly ("inputBias" | "hiddenBias" | "lengths")[];
}

const recurrenceOp = defineComposite<RecurrenceAttributes>({
  name: "recurrence",
  infer: (inputs, attributes) => {
    const { x, state } = recurrenceIn(inputs, attributes);
    return [{ shape: [x.shape[0], ...state[0].shape], dtype: x.dtype }, ...state];
  },
  decompose: (inputs, attributes) => {
    const { output, state } = unroll(attributes.cell, recurrenceIn(inputs, attributes));
    return [output, ...state];
  },
});

/** The parts of a `recurrence` node. */
export function recurrenceIn(inputs: readonly Value[], { names, reverse }: RecurrenceAttributes): Recurrence {
  const [x, inputWeight, hiddenWeight, ...rest] = inputs;
  const { inputBias, hiddenBias, lengths } = namedInputs(names, rest);
  const biases = inputBias && hiddenBias && ([inputBias, hiddenBias] as const);
  return { x, inputWeight, hiddenWeight, biases, lengths, state: rest.slice(names.length), reverse };
}

export function recur(
  cell: RecurrentCell,
  { x, inputWeight, hiddenWeight, biases, lengths, state, reverse }: Recurrence,
): RecurrenceResult {
  const { names, values } = present({ inputBias: biases?.[0], hiddenBias: biases?.[1], lengths });
  const [output, ...last] = recurrenceOp([x, inputWeight, hiddenWeight, ...values, ...state], { cell, reverse, names });
  return { output, state: last };
}

/** bool [steps, batch, 1] */
function activeSteps(steps: Dim, lengths: Value): Value {
  return less(reshape(arange(steps, "int32"), [steps, 1, 1]), reshape(lengths, [lengths.shape[0], 1]));
}

/** [steps, batch, n] with zeros past each sample's length. A product with 0 would keep a NaN. */
export function withoutPadding(x: Value, lengths: Value | undefined): Value {
  return lengths ? where(activeSteps(x.shape[0], lengths), x, 0) : x;
}

/** A copy of the cell for each step, so it can be differentiated, but the number of steps cannot be dynamic. */
function unroll(cell: RecurrentCell, recurrence: Recurrence): RecurrenceResult {
  const { lengths, reverse } = recurrence;
  const [steps, batch] = [specialize(recurrence.x.shape[0]), recurrence.x.shape[1]];
  const active = lengths && activeSteps(steps, lengths);
  const step = stepOf(cell, { ...recurrence, x: withoutPadding(recurrence.x, lengths) });

  const running =
    active && stepsOf(reshape(cast(active, recurrence.x.dtype), [multiplyDims(steps, batch), 1]), recurrence.x);

  const outputs = new Array<Value>(steps);
  let { state } = recurrence;
  for (let count = 0; count < steps; count++) {
    const time = reverse ? steps - 1 - count : count;
    const [previous, next] = [state, step(time, state)];
    state = running ? next.map((part, index) => blend(previous[index], part, running[time])) : next;
    outputs[time] = state[0];
  }
  return { output: withoutPadding(reshape(joinSteps(outputs), [steps, ...state[0].shape]), lengths), state };
}

type Step = (time: number, state: readonly Value[]) => Value[];

function stepOf(cell: RecurrentCell, recurrence: Recurrence): Step {
  if (cell.kind === "lstm") return lstmStep(cell, recurrence);
  if (cell.kind === "gru") return (cell.linearBeforeReset ? gruStep : resetFirstGruStep)(cell, recurrence);
  const [input, fromState] = [projected(recurrence), repeatedProduct(recurrence.x, recurrence.hiddenWeight)];
  return (time, [h]) => [{ tanh, relu }[cell.activation](fromState(time, h, input[time]))];
}

/** c′ = σ(f) c + σ(i) tanh(g) and h′ = σ(o) tanh(c′) */
function lstmStep({ gates }: LstmCell, recurrence: Recurrence): Step {
  const [input, fromState] = [projected(recurrence), repeatedProduct(recurrence.x, recurrence.hiddenWeight)];
  return (time, [h, c]) => {
    const { i, f, g, o } = byName(gates, fromState(time, h, input[time]));
    const next = add(mul(gate(f), c), mul(gate(i), tanh(g)));
    return [mul(gate(o), tanh(next)), next];
  };
}

/** n = tanh(W x + r (R h)) and h′ = (1 - z) n + z h, where each product has its bias. */
function gruStep({ gates }: GruCell, recurrence: Recurrence): Step {
  const { x, hiddenWeight, biases } = recurrence;
  const [input, fromState] = [projected(recurrence, biases?.[0]), repeatedProduct(x, hiddenWeight, biases?.[1])];
  return (time, [h]) => {
    const [fromX, fromH] = [byName(gates, input[time]), byName(gates, fromState(time, h))];
    const [r, z] = [gate(add(fromX.r, fromH.r)), gate(add(fromX.z, fromH.z))];
    return [blend(tanh(add(fromX.n, mul(r, fromH.n))), h, z)];
  };
}

/** The same with n = tanh(W x + R (r h)), which takes a second product. */
function resetFirstGruStep({ gates }: GruCell, recurrence: Recurrence): Step {
  const { x, hiddenWeight } = recurrence;
  const size = specialize(hiddenWeight.shape[1]);
  const parts = (whole: Value, axis: number): Value[] => [
    narrow(whole, axis, 0, 2 * size),
    narrow(whole, axis, 2 * size, size),
  ];
  const input = projected(recurrence);
  const [recurGates, recurNew] = parts(hiddenWeight, 0).map((weight) => repeatedProduct(x, weight));
  return (time, [h]) => {
    const [forGates, forNew] = parts(input[time], 1);
    const { r, z } = byName(gates.slice(0, 2), gate(recurGates(time, h, forGates)));
    return [blend(tanh(recurNew(time, mul(r, h), forNew)), h, z)];
  };
}

function blend(from: Value, to: Value, share: Value): Value {
  return add(from, mul(share, sub(to, from)));
}

function byName(gates: string, joined: Value): Record<string, Value> {
  return Object.fromEntries(chunk(joined, gates.length).map((part, index) => [gates[index], part]));
}

// These two rules start from the upstream gradient, so that none of their nodes is ready before it is due, which
// would make loading the graph quadratic (see steps.ts).

/** The runtime's own Sigmoid: one kernel where `sigmoid` takes four. A gate needs only its absolute accuracy. */
const gate = defineUnary("gate", {
  onnx: "Sigmoid",
  /** dσ(x) = (y - y²) dx */
  gradient: ({ upstream, output }) => {
    const once = mul(upstream, output);
    return sub(once, mul(once, output));
  },
});

const tanh = defineUnary("cellTanh", {
  onnx: "Tanh",
  /** d tanh(x) = (1 - y²) dx */
  gradient: ({ upstream, output }) => sub(upstream, mul(mul(upstream, output), output)),
});

function stepsOf(rows: Value, x: Value): Value[] {
  return splitSteps(rows, specialize(x.shape[0]), x.shape[1]);
}

/** The input's part of each step, from one product over them all. By default it takes both biases. */
function projected({ x, inputWeight, biases }: Recurrence, bias = biases && add(...biases)): Value[] {
  const all = linear(reshape(x, [multiplyDims(x.shape[0], x.shape[1]), x.shape[2]]), inputWeight, bias);
  return stepsOf(all, x);
}

/**
 * h Wᵀ, plus either one bias or a term of each step's own, to be called once for each step of x.
 *
 * The usual rule would make a whole gradient of W at each step, and add them up. Here each step hands its upstream
 * gradient to its rows of `collector`, which is never computed, and whose rule is one product over all steps.
 */
function repeatedProduct(x: Value, weight: Value, bias?: Value): (time: number, h: Value, term?: Value) => Value {
  const states: Value[] = [];
  const collector = withGradient(
    full([multiplyDims(x.shape[0], x.shape[1]), weight.shape[0]], 0, weight.dtype),
    bias ? [weight, bias] : [weight],
    ({ upstream, index }) => (index === 0 ? product(upstream, concat(states, 0), [true, false]) : sum(upstream, 0)),
  );
  const collected = stepsOf(collector, x);
  // Transposed once, since the kernel would do so at each step.
  const columns = transpose(weight, 0, 1);
  return (time, h, term) => {
    states[time] = h;
    return withGradient(
      product(h, columns, [false, false], term ?? bias),
      [h, collected[time], ...(term ? [term] : [])],
      ({ upstream, index }) => (index === 0 ? product(upstream, weight, [false, false]) : upstream),
    );
  };
}
