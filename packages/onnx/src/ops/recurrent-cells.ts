import {
  ops,
  type Recurrence,
  type RecurrenceResult,
  type RecurrentCell,
  specialize,
  type Value,
} from "@nodegrad/graph/internal";
import type { Node } from "../interpret/node.js";
import { hardSigmoid, softsign, thresholded } from "./activations.js";
import { plus } from "./arguments.js";

// The rare forms of ONNX's recurrent ops: other activations, clipping, peepholes and coupled gates.

export interface Activation {
  /** In lower case. */
  readonly name: string;
  readonly apply: (x: Value) => Value;
}

/** Each takes as many of alpha and beta as it has parameters after x. */
const ACTIVATIONS: ReadonlyMap<string, (x: Value, alpha: number, beta: number) => Value> = new Map(
  Object.entries<(x: Value, alpha: number, beta: number) => Value>({
    relu: (x) => ops.relu(x),
    tanh: (x) => ops.tanh(x),
    sigmoid: (x) => ops.sigmoid(x),
    softplus: (x) => ops.softplus(x),
    softsign,
    leakyrelu: (x, alpha) => ops.leakyRelu(x, alpha),
    elu: (x, alpha) => ops.elu(x, alpha),
    thresholdedrelu: thresholded,
    affine: (x, alpha, beta) => ops.add(ops.mul(x, alpha), beta),
    scaledtanh: (x, alpha, beta) => ops.mul(ops.tanh(ops.mul(x, beta)), alpha),
    hardsigmoid: hardSigmoid,
  }),
);

/** Those of each direction. */
export function activationsOf(node: Node, usual: readonly string[], directions: number): Activation[][] {
  const lists = ["activation_alpha", "activation_beta"].map((name) => [...(node.floats(name) ?? [])]);
  const given = node.strings("activations")?.map((name) => name.toLowerCase());
  return Array.from({ length: directions }, (_, direction) =>
    usual.map((fallback, index) => {
      const name = given?.length ? given[direction * usual.length + index] : fallback;
      const activation = ACTIVATIONS.get(name) ?? node.decline(`the activation ${name}`);
      // The standard and the runtime differ on the defaults, and the runtime's RNN on whose turn it is.
      if (activation.length > 1 && usual.length === 1 && lists[0].length + direction !== directions) {
        node.decline("activation_alpha has no entry for each direction");
      }
      const [alpha, beta] = lists
        .slice(0, activation.length - 1)
        .map((list) => list.shift() ?? node.decline(`${name} lacks a parameter`));
      return { name, apply: (x: Value) => activation(x, alpha, beta) };
    }),
  );
}

interface Variations {
  readonly activations: readonly Activation[];
  readonly clip: number | undefined;
  /** [3 · size], for the input, output and forget gates. */
  readonly peepholes: Value | undefined;
  readonly couplesGates: boolean;
}

/** From the input's product with its bias, and the state, to the next state. */
type Step = (input: Value, state: readonly Value[]) => Value[];

function stepOf(cell: RecurrentCell, { hiddenWeight, biases }: Recurrence, variations: Variations): Step {
  const { activations, clip, peepholes, couplesGates } = variations;
  const [gate, candidate] = activations.map(
    ({ apply }) =>
      (x: Value) =>
        apply(clip === undefined ? x : ops.clamp(x, -clip, clip)),
  );
  const recur = (h: Value): Value => ops.linear(h, hiddenWeight, biases?.[1]);
  if (cell.kind === "plain") return (input, [h]) => [gate(ops.add(input, recur(h)))];
  if (cell.kind === "gru") {
    return (input, [h]) => {
      const [fromX, fromH] = [ops.chunk(input, 3), ops.chunk(recur(h), 3)];
      const [z, r] = [0, 1].map((index) => gate(ops.add(fromX[index], fromH[index])));
      const reset = cell.linearBeforeReset ? ops.mul(r, fromH[2]) : ops.chunk(recur(ops.mul(r, h)), 3)[2];
      return [ops.add(ops.mul(ops.sub(1, z), candidate(ops.add(fromX[2], reset))), ops.mul(z, h))];
    };
  }
  const holes = peepholes && ops.chunk(peepholes, 3);
  return (input, [h, c]) => {
    const sums = ops.chunk(ops.add(input, recur(h)), 4);
    const peeping = (index: number, at: Value): Value => gate(plus(sums[index], holes && ops.mul(holes[index], at)));
    const i = peeping(0, c);
    const f = couplesGates ? ops.sub(1, i) : peeping(2, c);
    const next = ops.add(ops.mul(f, c), ops.mul(i, candidate(sums[3])));
    return [ops.mul(peeping(1, next), activations[2].apply(next)), next];
  };
}

/** As the graph's `unroll`, but spelled out, and so slower. */
export function unrollAny(cell: RecurrentCell, recurrence: Recurrence, variations: Variations): RecurrenceResult {
  const { x, inputWeight, biases, lengths, reverse } = recurrence;
  const step = stepOf(cell, recurrence, variations);
  const times = Array.from({ length: specialize(x.shape[0]) }, (_, time) => time);
  const outputs: Value[] = [];
  let { state } = recurrence;
  for (const time of reverse ? times.toReversed() : times) {
    const isActive = lengths && ops.greater(ops.unsqueeze(lengths, 1), time);
    const unlessOver = (next: Value, otherwise: Value | number): Value =>
      isActive ? ops.where(isActive, next, otherwise) : next;
    const previous = state;
    const input = ops.linear(unlessOver(ops.select(x, 0, time), 0), inputWeight, biases?.[0]);
    state = step(input, previous).map((next, index) => unlessOver(next, previous[index]));
    outputs[time] = unlessOver(state[0], 0);
  }
  return { output: ops.stack(outputs, 0), state };
}
