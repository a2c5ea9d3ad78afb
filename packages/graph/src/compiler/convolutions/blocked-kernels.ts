// The runtime's `com.microsoft.nchwc` kernels, for float32. They keep a block of channels, as many as a vector register
// holds, innermost. Their ports still claim to be [batch, channels, height, width], whatever order the elements are in.
import type { Pair } from "@nodegrad/base/internal";
import { defineOp, type Value } from "../../ir/value.js";
import type { Attributes } from "../../onnx/emitter.js";
import { encodeModel } from "../../onnx/model.js";
import { input } from "../../ops/core/leaves.js";
import { slide, type Window, windowAttributes } from "../../ops/images/windows.js";
import { broadcastTo, reshape } from "../../ops/movement/reshape.js";
import { specialize, symbolicAxis } from "../../types/dim.js";
import { countOf, type Shape } from "../../types/shape.js";

const blockedOp = defineOp<{ readonly type: string; readonly attributes: Attributes; readonly shape: Shape }>({
  name: "blocked",
  infer: (_, { shape }) => ({ shape, dtype: "float32" }),
  lower: (onnx, { inputs, attributes: { type, attributes } }) =>
    onnx.vendorNode("com.microsoft.nchwc", type, inputs, attributes),
});

/** [N, C, H, W] to [N, C / block, H, W, block]. */
export function toBlocks(x: Value): Value {
  return blockedOp([x], { type: "ReorderInput", attributes: {}, shape: x.shape });
}

export function fromBlocks(x: Value): Value {
  return blockedOp([x], { type: "ReorderOutput", attributes: { channels: specialize(x.shape[1]) }, shape: x.shape });
}

/** Each element `block` times in a row, as [channels × block, …]. */
export function forEachLane(x: Value, block: number): Value {
  const [channels, ...rest] = x.shape.map(specialize);
  return reshape(broadcastTo(reshape(x, [x.shape[0], countOf(rest), 1]), [channels, countOf(rest), block]), [
    channels * block,
    ...rest,
  ]);
}

export interface Sliding {
  readonly stride: Pair;
  readonly padding: Pair;
  readonly dilation: Pair;
  readonly groups?: number;
}

/**
 * The result is in blocks. With o and i for the places in a block of outputs and of inputs, it takes
 * - x in blocks, and filters [O / block, I / block, height, width, i, o]; or
 * - for fewer inputs than a block, x as it is, and filters [O / block, I, height, width, o]; or
 * - with a group for each channel, x in blocks, and filters [O / block, height, width, o].
 *
 * What is added to the result is a bias, and after that perhaps a tensor of the result's shape.
 */
export function blockedConv(
  x: Value,
  filters: Value,
  { groups = 1, ...sliding }: Sliding,
  ...added: (Value | undefined)[]
): Value {
  const window: Window = { kernel: [specialize(filters.shape[2]), specialize(filters.shape[3])], ...sliding };
  return blockedOp([x, filters, ...added.filter((value) => value !== undefined)], {
    type: "Conv",
    attributes: { ...windowAttributes(window), group: groups },
    shape: [x.shape[0], filters.shape[0], ...slide(x.shape.slice(2), window)],
  });
}

/** Takes x, float32 [1, 4, 1, 1], and gives y, whose channels are rounded up to one block. */
export function blockProbe(): Uint8Array {
  const x = input({ shape: [1, 4, 1, 1], dtype: "float32" }, undefined);
  const y = blockedOp([x], {
    type: "ReorderInput",
    attributes: {},
    shape: [1, symbolicAxis({ name: "block", example: 4 }), 1, 1],
  });
  return encodeModel({ inputs: [{ name: "x", value: x }], outputs: [{ name: "y", value: y }] });
}
