import type { Backward } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { cast } from "../../ops/elementwise/cast.js";
import type { Smoothing } from "../../ops/losses/cross-entropy.js";
import { permute, reshape } from "../../ops/movement/reshape.js";
import { sizeOf } from "../../types/shape.js";
import type { Composites } from "../passes/decompose.js";
import { Call, floats } from "./call.js";
import { laidOut } from "./layout.js";

function classesLast(logits: Value): Value {
  return permute(logits, [...[...logits.shape.keys()].toSpliced(1, 1), 1]);
}

function lossCall([logits, ids, counts, weight]: readonly Value[], { labelSmoothing }: Smoothing): Call {
  return new Call()
    .sizes(sizeOf(ids.shape), logits.shape[1])
    .number(labelSmoothing)
    .inputs(classesLast(logits), cast(ids, "int64"), counts)
    .optional(weight);
}

function measure(inputs: readonly Value[], settings: Smoothing): Value[] {
  const { shape } = inputs[1];
  return lossCall(inputs, settings).run("crossEntropy", [floats(shape), floats([...shape, 2])]);
}

export const CROSS_ENTROPY: Composites = {
  softmaxCrossEntropy: ({ inputs, attributes }) => measure(inputs, attributes as Smoothing).slice(0, 1),
  softmaxCrossEntropyBackward: ({ inputs, attributes }) => {
    const { forward, wanted } = attributes as Backward<Smoothing>;
    if (wanted.slice(1).includes(true)) return undefined;
    const [own, upstream] = [inputs.slice(0, wanted.length), inputs[inputs.length - 1]];
    const { shape, rank } = classesLast(own[0]);
    const [gradient] = lossCall(own, forward)
      .inputs(measure(own, forward)[1])
      .view(reshape(upstream, [sizeOf(upstream.shape)]), "any")
      .run("crossEntropyBackward", [floats(shape)]);
    return [laidOut(gradient, [...shape.keys()].slice(0, -1).toSpliced(1, 0, rank - 1))];
  },
};
