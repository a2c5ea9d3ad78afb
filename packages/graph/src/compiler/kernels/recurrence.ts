import type { Backward } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { add } from "../../ops/elementwise/arithmetic.js";
import { reshape } from "../../ops/movement/reshape.js";
import { narrow } from "../../ops/movement/slice.js";
import { type RecurrenceAttributes, recurrenceIn, withoutPadding } from "../../ops/networks/recurrent.js";
import { linear, product } from "../../ops/reductions/matmul.js";
import { sum } from "../../ops/reductions/reduce.js";
import { addDims, multiplyDims } from "../../types/dim.js";
import type { Composites } from "../passes/decompose.js";
import { Call, floats } from "./call.js";

/** [steps, batch, n] as one row for each step of each sample. */
function asRows(x: Value): Value {
  return reshape(x, [multiplyDims(x.shape[0], x.shape[1]), x.shape[2]]);
}

/** The start of both calls, for the cells that have a kernel. */
function cellCall(inputs: readonly Value[], attributes: RecurrenceAttributes): Call | undefined {
  const [{ cell }, { x, hiddenWeight, lengths, state, reverse }] = [attributes, recurrenceIn(inputs, attributes)];
  if (cell.kind === "plain" || (cell.kind === "gru" && !cell.linearBeforeReset)) return undefined;
  const places = Array.from(cell.kind === "lstm" ? "ifgo" : "rzn", (gate) => cell.gates.indexOf(gate));
  return new Call()
    .shape([x.shape[0], ...state[0].shape])
    .shape(places)
    .flags(reverse)
    .inputs(hiddenWeight)
    .optional(lengths);
}

/** What the gradient needs of each step, and then all the hidden states, and an LSTM's cell states. */
function unfold(inputs: readonly Value[], attributes: RecurrenceAttributes): Value[] | undefined {
  const { x, inputWeight, biases, lengths, state } = recurrenceIn(inputs, attributes);
  const isLstm = attributes.cell.kind === "lstm";
  const [steps, [batch, size]] = [x.shape[0], state[0].shape];
  return cellCall(inputs, attributes)
    ?.inputs(linear(withoutPadding(x, lengths), inputWeight, biases && (isLstm ? add(...biases) : biases[0])))
    .optional(isLstm ? undefined : biases?.[1])
    .inputs(...state)
    .run("recurrence", [floats([steps, batch, 4, size]), ...state.map(() => floats([addDims(steps, 1), batch, size]))]);
}

export const RECURRENCE: Composites = {
  recurrence: ({ inputs, attributes }) => {
    const histories = unfold(inputs, attributes as RecurrenceAttributes)?.slice(1);
    const { x, lengths, reverse } = recurrenceIn(inputs, attributes as RecurrenceAttributes);
    const steps = x.shape[0];
    return (
      histories && [
        withoutPadding(narrow(histories[0], 0, reverse ? 0 : 1, steps), lengths),
        ...histories.map((states) => reshape(narrow(states, 0, reverse ? 0 : steps, 1), states.shape.slice(1))),
      ]
    );
  },
  recurrenceBackward: ({ inputs, attributes }) => {
    const { forward, wanted, given } = attributes as Backward<RecurrenceAttributes>;
    const own = inputs.slice(0, wanted.length);
    const [kept, call] = [unfold(own, forward), cellCall(own, forward)];
    if (!kept || !call) return undefined;
    const { x, inputWeight, lengths, state, reverse } = recurrenceIn(own, forward);
    const upstreams = inputs.slice(wanted.length + given.length);
    const [ofOutput, ...ofState] = given.map((isGiven) => (isGiven ? upstreams.shift() : undefined));
    call.inputs(...kept).optional(ofOutput && withoutPadding(ofOutput, lengths));
    for (const upstream of ofState) call.optional(upstream);

    const slopes = floats([multiplyDims(x.shape[0], x.shape[1]), inputWeight.shape[0]]);
    const kinds = forward.cell.kind === "lstm" ? [slopes] : [slopes, slopes];
    const results = call.run("recurrenceBackward", [...kinds, ...state.map(({ shape }) => floats(shape))]);
    const [ofInput, ofHidden] = [results[0], results[kinds.length - 1]];
    const previous = narrow(kept[1], 0, reverse ? 1 : 0, x.shape[0]);
    const optional = { inputBias: sum(ofInput, 0), hiddenBias: sum(ofHidden, 0), lengths };
    return [
      reshape(product(ofInput, inputWeight, [false, false]), x.shape),
      product(ofInput, asRows(withoutPadding(x, lengths)), [true, false]),
      product(ofHidden, asRows(previous), [true, false]),
      ...forward.names.map((name) => optional[name] as Value),
      ...results.slice(kinds.length),
    ].filter((_, at) => wanted[at]);
  },
};
