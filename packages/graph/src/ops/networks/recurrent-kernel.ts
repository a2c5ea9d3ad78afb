import { defineOp, resultsOf, type Value } from "../../ir/value.js";
import { specialize } from "../../types/dim.js";
import { add, mul, sub } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { equal, greater, isNotANumber, less, logicalAnd, logicalOr, where } from "../elementwise/compare.js";
import { abs } from "../elementwise/unary.js";
import { arange } from "../movement/arange.js";
import { split, squeeze, unsqueeze } from "../movement/arrange.js";
import { full, reshape } from "../movement/reshape.js";
import { concat } from "../movement/slice.js";
import { sum } from "../reductions/reduce.js";
import { any, cumsum } from "../reductions/statistics.js";
import type { GruCell, LstmCell, Recurrence, RecurrenceResult } from "./recurrent.js";

interface Kernel {
  readonly cell: LstmCell | GruCell;
  readonly reverse: boolean;
  /** Which of the ONNX op's inputs are there, in its order. */
  readonly given: readonly boolean[];
}

const ONNX = {
  lstm: { type: "LSTM", gates: "iofg", outputs: 3 },
  gru: { type: "GRU", gates: "zrn", outputs: 2 },
} as const;

/** Its results are the sequence, and then the parts of the state. */
const kernelOp = defineOp<Kernel>({
  name: "an exported LSTM or GRU",
  infer: ([x, , hiddenWeight], { cell }) => {
    const state = { shape: [1, x.shape[1], hiddenWeight.shape[2]], dtype: x.dtype };
    return [{ shape: [x.shape[0], ...state.shape], dtype: x.dtype }, ...Array(ONNX[cell.kind].outputs - 1).fill(state)];
  },
  lower: (onnx, { inputs, attributes: { cell, reverse, given } }) => {
    let next = 0;
    const sources = given.map((isGiven) => (isGiven ? inputs[next++] : ""));
    return onnx.nodeWithOutputs(ONNX[cell.kind].outputs, ONNX[cell.kind].type, sources, {
      hidden_size: specialize(inputs[2].shape[2]),
      direction: reverse ? "reverse" : "forward",
      ...(cell.kind === "gru" && { linear_before_reset: Number(cell.linearBeforeReset) }),
    });
  },
});

/** What `unroll` computes, as ONNX's own LSTM or GRU. That takes any number of steps, but has no gradient. */
export function recurrentKernel(cell: LstmCell | GruCell, recurrence: Recurrence): RecurrenceResult {
  const { x, inputWeight, hiddenWeight, biases, lengths, state, reverse } = recurrence;
  const inOnnxOrder = (...wholes: Value[]): Value => {
    const blocks = wholes.flatMap((whole) => {
      const parts = split(whole, specialize(hiddenWeight.shape[1]), 0);
      return Array.from(ONNX[cell.kind].gates, (name) => parts[cell.gates.indexOf(name)]);
    });
    return unsqueeze(concat(blocks, 0), 0);
  };
  const slots = [
    x,
    inOnnxOrder(inputWeight),
    inOnnxOrder(hiddenWeight),
    biases && inOnnxOrder(...biases),
    lengths,
    ...state.map((part) => unsqueeze(part, 0)),
  ];
  const [inputs, given] = [slots.filter((slot) => slot !== undefined), slots.map((slot) => slot !== undefined)];
  const [output, ...last] = resultsOf(kernelOp(inputs, { cell, reverse, given })).map((result) => squeeze(result, -3));
  return { output, state: last };
}

const KEEP = { keepDims: true };

/** The runtime's kernels clip what goes into the gates, which turns NaN into a number. This puts it back. */
export function exportedRecurrence(cell: LstmCell | GruCell, recurrence: Recurrence): RecurrenceResult {
  const { x, lengths, reverse } = recurrence;
  const [steps, batch] = x.shape;
  const active = lengths && less(reshape(arange(steps, "int32"), [steps, 1, 1]), reshape(lengths, [batch, 1]));
  const whileActive = (flags: Value): Value => (active ? logicalAnd(active, flags) : flags);
  const counted = (flags: Value): Value => cast(whileActive(flags), "float32");
  const soFar = (counts: Value): Value =>
    reverse ? add(sub(sum(counts, 0, KEEP), cumsum(counts, 0)), counts) : cumsum(counts, 0);

  const [spoilt, taken] = [counted(spoiltSteps(recurrence)), counted(full([steps, 1, 1], 1, "bool"))];
  const units = spoiltUnits(recurrence);
  // From the second step on, every unit has read every other.
  const spreads = cast(any(units, -1, KEEP), "float32");
  const isLost = (spoiltCount: Value, stepCount: Value): Value =>
    logicalOr(greater(add(spoiltCount, mul(spreads, sub(stepCount, 1))), 0), units);

  const { output, state } = recurrentKernel(cell, recurrence);
  const endsLost = isLost(sum(spoilt, 0), sum(taken, 0));
  return {
    output: where(whileActive(isLost(soFar(spoilt), soFar(taken))), Number.NaN, output),
    state: state.map((part) => where(endsLost, Number.NaN, part)),
  };
}

/**
 * [steps, batch, 1]: where the gates of a whole sample are NaN. One infinite feature only saturates them. Several are
 * taken to cancel, as they do in any gate whose weights give them opposite signs.
 */
function spoiltSteps({ x, state: [hidden] }: Recurrence): Value {
  const magnitudes = abs(x);
  const infinities = sum(cast(equal(magnitudes, Number.POSITIVE_INFINITY), "float32"), 2, KEEP);
  const hasNaN = isNotANumber(add(sum(magnitudes, 2, KEEP), sum(abs(hidden), 1, KEEP)));
  return logicalOr(hasNaN, greater(infinities, 1));
}

/** [batch, size]: the units that are NaN after the first step, through a weight or their own state. */
function spoiltUnits({ inputWeight, hiddenWeight, biases, state }: Recurrence): Value {
  const rows = [inputWeight, hiddenWeight].map((weight) => any(isNotANumber(weight), 1));
  const gates = [...rows, ...(biases ?? []).map(isNotANumber)].reduce(logicalOr);
  return state.map(isNotANumber).reduce(logicalOr, any(reshape(gates, [-1, hiddenWeight.shape[1]]), 0));
}
