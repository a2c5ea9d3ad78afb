import type { Pair } from "@nodegrad/base/internal";
import { defineOp, type Value } from "../../ir/value.js";
import { addDims, multiplyDims, specialize } from "../../types/dim.js";
import { sum } from "../reductions/reduce.js";
import { fixedPlane, slide, spanOf, type Window, windowAttributes } from "./windows.js";

export interface Convolution {
  readonly window: Window;
  readonly groups: number;
}

/** A convolution is linear in its input and in its weight, so these three ops are one another's gradients. */
export const convOp = defineOp<Convolution>({
  name: "conv2d",
  infer: ([x, weight], { window }) => ({
    shape: [x.shape[0], weight.shape[0], ...slide(x.shape.slice(2), window)],
    dtype: x.dtype,
  }),
  lower: (onnx, { inputs, attributes: { window, groups } }) =>
    onnx.node("Conv", inputs, { ...windowAttributes(window), group: groups }),
  gradient: ({ upstream, inputs: [x, weight], attributes, index }): Value => {
    if (index === 0) return inputGradient(upstream, weight, x, attributes);
    return index === 1 ? convWeightGradientOp([x, upstream], attributes) : sum(upstream, [0, 2, 3]);
  },
});

/** `unused` are the rows and columns past the last window. The runtime demands fewer than a stride of them. */
export const convInputGradientOp = defineOp<Convolution & { readonly unused: Pair }>({
  name: "conv2dInputGradient",
  infer: ([dy, weight], { window, groups, unused }) => {
    const plane = window.stride.map((stride, axis) =>
      addDims(
        multiplyDims(dy.shape[axis + 2], stride),
        spanOf(window, axis) - stride - 2 * window.padding[axis] + unused[axis],
      ),
    );
    return { shape: [dy.shape[0], multiplyDims(weight.shape[1], groups), ...plane], dtype: dy.dtype };
  },
  lower: (onnx, { inputs, attributes: { window, groups, unused } }) =>
    onnx.node("ConvTranspose", inputs, { ...windowAttributes(window), group: groups, output_padding: unused }),
  gradient: ({ upstream, inputs: [dy, weight], attributes: { window, groups }, index }): Value =>
    index === 0
      ? convOp([upstream, weight], { window, groups })
      : convWeightGradientOp([upstream, dy], { window, groups }),
});

export const convWeightGradientOp = defineOp<Convolution>({
  name: "conv2dWeightGradient",
  infer: ([x, dy], { window, groups }) => ({
    shape: [dy.shape[1], specialize(x.shape[1]) / groups, ...window.kernel],
    dtype: x.dtype,
  }),
  /** x convolved by dy, with batch and channels exchanged, and so too stride and dilation. */
  lower: (onnx, { inputs: [x, dy], attributes: { window, groups }, shape }) => {
    const [batch, , ...plane] = x.shape;
    const grouped = onnx.reshape(x, [batch, groups, shape[1], ...plane]);
    const exchanged = onnx.node("Transpose", [grouped], { perm: [2, 1, 0, 3, 4] });
    const images = onnx.reshape(exchanged, [shape[1], multiplyDims(batch, groups), ...plane]);
    const filters = onnx.node("Transpose", [dy], { perm: [1, 0, 2, 3] });
    const { pads } = windowAttributes(window);
    const taps = onnx.node("Conv", [images, filters], {
      pads,
      strides: window.dilation,
      dilations: window.stride,
      group: groups,
    });
    const cropped = onnx.node("Slice", [taps, onnx.sizes([0, 0]), onnx.sizes(window.kernel), onnx.sizes([2, 3])]);
    return onnx.node("Transpose", [cropped], { perm: [1, 0, 2, 3] });
  },
  gradient: ({ upstream, inputs: [x, dy], attributes, index }): Value =>
    index === 0 ? inputGradient(dy, upstream, x, attributes) : convOp([x, upstream], attributes),
});

function inputGradient(dy: Value, weight: Value, x: Value, { window, groups }: Convolution): Value {
  const [rows, columns] = window.stride.map((stride, axis) =>
    stride === 1
      ? 0
      : (fixedPlane("conv2d", x.shape.slice(2))[axis] + 2 * window.padding[axis] - spanOf(window, axis)) % stride,
  );
  return convInputGradientOp([dy, weight], { window, groups, unused: [rows, columns] });
}
