import {
  checkedIndices,
  type Dim,
  formatShape,
  ops,
  type Recurrence,
  type RecurrenceResult,
  type RecurrentCell,
  recur,
  sameShape,
  specialize,
  type Value,
} from "@nodegrad/graph/internal";
import type { Node, Rule, Rules } from "../interpret/node.js";
import { choice, fixed, floatInput, rankedInput } from "./arguments.js";
import { type Activation, activationsOf, unrollAny } from "./recurrent-cells.js";

type Kind = RecurrentCell["kind"];

const KINDS = {
  lstm: { gates: 4, states: 2, activations: ["sigmoid", "tanh", "tanh"] },
  gru: { gates: 3, states: 1, activations: ["sigmoid", "tanh"] },
  plain: { gates: 1, states: 1, activations: ["tanh"] },
} as const;

function shaped(node: Node, index: number, shape: readonly Dim[]): Value | undefined {
  const x = node.optional(index);
  if (x === undefined || sameShape(x.shape, shape)) return x;
  throw node.invalid(`has ${formatShape(x.shape)} as input ${index}, where ${formatShape(shape)} belongs`);
}

/** One direction, through the graph's own cells unless the node asks for something that they lack. */
function run(
  node: Node,
  kind: Kind,
  recurrence: Recurrence,
  activations: readonly Activation[],
  peepholes: Value | undefined,
): RecurrenceResult {
  const [linearBeforeReset, couplesGates] = [node.flag("linear_before_reset"), node.flag("input_forget")];
  const clip = node.has("clip") ? node.float("clip") : undefined;
  const isRelu = kind === "plain" && activations[0].name === "relu";
  const isUsual = isRelu || activations.every(({ name }, index) => name === KINDS[kind].activations[index]);
  const isPlain = isUsual && clip === undefined && !peepholes && !couplesGates;
  const cell: RecurrentCell =
    kind === "plain"
      ? { kind, activation: isRelu ? "relu" : "tanh" }
      : kind === "gru"
        ? { kind, gates: "zrn", linearBeforeReset }
        : { kind, gates: "iofg" };
  if (isPlain && cell.kind !== "plain") return recur(cell, recurrence);
  fixed(node, recurrence.x.shape[0]);
  return isPlain
    ? recur(cell, recurrence)
    : unrollAny(cell, recurrence, { activations, clip, peepholes, couplesGates });
}

function recurrent(kind: Kind): Rule {
  return (node) => {
    const { gates, states, activations: usual } = KINDS[kind];
    const direction = choice(node, "direction", ["forward", "reverse", "bidirectional"]);
    const count = direction === "bidirectional" ? 2 : 1;
    const batchFirst = node.flag("layout");
    const swapped = (x: Value): Value => (batchFirst ? ops.transpose(x, 0, 1) : x);
    floatInput(node, 0);
    const x = swapped(rankedInput(node, 0, 3));
    if (x.shape.includes(0)) node.decline("the input is empty");
    const [steps, batch, features] = x.shape;
    const size = node.int("hidden_size", specialize(rankedInput(node, 2, 3).shape[2]));
    const [inputWeight, hiddenWeight] = [features, size].map(
      (columns, index) => shaped(node, index + 1, [count, gates * size, columns]) ?? node.input(index + 1),
    );
    const bias = shaped(node, 3, [count, 2 * gates * size]);
    const peepholes = shaped(node, 7, [count, 3 * size]);
    const given = shaped(node, 4, [batch]);
    const problem = `the length {value} at position {position} is outside 0 to ${steps}.`;
    const lengths = given && ops.cast(checkedIndices(node.label, given, specialize(steps) + 1, problem), "int32");
    const initial = [5, 6].slice(0, states).map((index) => {
      const state = shaped(node, index, batchFirst ? [batch, count, size] : [count, batch, size]);
      return state ? swapped(state) : ops.full([count, batch, size], 0, x.dtype);
    });
    const activations = activationsOf(node, usual, count);

    // A GRU that resets after its product needs both.
    const hasOneBias = node.training.hasOneBias && !node.flag("linear_before_reset");

    const results = activations.map((own, index) => {
      const part = (whole: Value): Value => ops.select(whole, 0, index);
      const halves = bias && ops.chunk(part(bias), 2);
      const recurrence: Recurrence = {
        x,
        inputWeight: part(inputWeight),
        hiddenWeight: part(hiddenWeight),
        biases: halves && [halves[0], hasOneBias ? ops.stopGradient(halves[1]) : halves[1]],
        state: initial.map(part),
        lengths: typeof steps === "number" ? lengths : given,
        reverse: direction === "reverse" || index === 1,
      };
      return run(node, kind, recurrence, own, peepholes && part(peepholes));
    });
    const joined = (part: (result: RecurrenceResult) => Value, axis: number): Value =>
      ops.stack(results.map(part), axis);
    const output = joined((result) => result.output, 1);
    const finals = initial.map((_, index) => {
      const state = joined((result) => result.state[index], 0);
      // The runtime ends an empty sequence in zeros, whatever its initial state.
      return swapped(given ? ops.where(ops.greater(ops.unsqueeze(given, 1), 0), state, 0) : state);
    });
    return [batchFirst ? ops.permute(output, [2, 0, 1, 3]) : output, ...finals];
  };
}

export const RECURRENT: Rules = { LSTM: recurrent("lstm"), GRU: recurrent("gru"), RNN: recurrent("plain") };
