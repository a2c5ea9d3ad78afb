import {
  addDims,
  atMost,
  type Dim,
  divideDims,
  formatShape,
  multiplyDims,
  ops,
  selectOp,
  shapeMismatch,
  specialize,
  subtractDims,
  type Value,
} from "@nodegrad/graph/internal";
import type { Node } from "../interpret/node.js";
import { choice, fixed } from "./arguments.js";

/** How a window moves along one axis. */
export interface Stepping {
  readonly kernel: number;
  readonly stride: number;
  readonly dilation: number;
}

export interface Sliding extends Stepping {
  readonly before: Dim;
  readonly after: Dim;
}

export function spanOf({ kernel, dilation }: Stepping): number {
  return dilation * (kernel - 1) + 1;
}

export function listOf(node: Node, name: string, count: number, least: number): number[] {
  const given = node.ints(name);
  if (!given?.length) return Array<number>(count).fill(least);
  if (given.length === count && given.every((size) => size >= least)) return given;
  throw node.invalid(`has [${given.join(", ")}] as ${name}, which needs ${count} numbers from ${least} up`);
}

export function autoPadOf(node: Node): "NOTSET" | "VALID" | "SAME_UPPER" | "SAME_LOWER" {
  return choice(node, "auto_pad", ["NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"]) || "NOTSET";
}

/** With the padding that the attribute `pads` gives. */
export function statedSlidings(node: Node, kernels: readonly number[]): Sliding[] {
  const count = kernels.length;
  const [strides, dilations] = ["strides", "dilations"].map((name) => listOf(node, name, count, 1));
  const pads = listOf(node, "pads", 2 * count, 0);
  if (autoPadOf(node) !== "NOTSET" && pads.some((size) => size > 0)) node.decline("both pads and auto_pad");
  return kernels.map((kernel, axis) => ({
    kernel,
    stride: strides[axis],
    dilation: dilations[axis],
    before: pads[axis],
    after: pads[axis + count],
  }));
}

/** An odd one goes to the end if `upper`, and otherwise to the start. */
export function halved(total: Dim, upper: boolean): Pick<Sliding, "before" | "after"> {
  const before = divideDims(addDims(total, upper ? 0 : 1), 2);
  return { before, after: subtractDims(total, before) };
}

/** For each axis of x after batch and channels. */
export function slidingsOf(node: Node, x: Value, kernels: readonly number[]): Sliding[] {
  const [stated, mode] = [statedSlidings(node, kernels), autoPadOf(node)];
  if (!mode.startsWith("SAME")) return stated;
  return stated.map((sliding, axis) => {
    const [size, span, { stride }] = [x.shape[axis + 2], spanOf(sliding), sliding];
    if (span === 1 && stride <= 2) return sliding;
    const lastStart = multiplyDims(divideDims(addDims(size, -1), stride), stride);
    const total = subtractDims(addDims(lastStart, span), size);
    if (span < stride && fixed(node, total) < -1) node.decline("the runtime crops where the standard does not");
    return { ...sliding, ...halved(atMost(total, -1) ? 0 : total, mode === "SAME_UPPER") };
  });
}

/** Pads the last axes. */
export function padded(x: Value, slidings: readonly Sliding[], value: number): Value {
  const widths = slidings.map(({ before, after }) => [before, after] as const);
  return ops.pad(x, widths, { value });
}

export function unpadded(sliding: Sliding): Sliding {
  return { ...sliding, before: 0, after: 0 };
}

export function isEven({ before, after }: Sliding): boolean {
  return typeof before === "number" && before === after;
}

type Size = number | [number, number];

/** One or two axes with even padding, as the graph's own ops take them. */
export function optionsOf(slidings: readonly Sliding[]): Record<"kernel" | "stride" | "dilation" | "padding", Size> {
  const each = (name: keyof Sliding): Size => sizeFrom(slidings.map((sliding) => specialize(sliding[name])));
  return { kernel: each("kernel"), stride: each("stride"), dilation: each("dilation"), padding: each("before") };
}

export function sizeFrom(sizes: readonly number[]): Size {
  return sizes.length === 1 ? sizes[0] : [sizes[0], sizes[1]];
}

/** [windows, kernel]: the position under each tap. */
function tapTable(windows: Dim, { kernel, stride, dilation }: Stepping): Value {
  const starts = ops.mul(ops.arange(windows, "int32"), stride);
  return ops.add(ops.unsqueeze(starts, 1), ops.mul(ops.arange(kernel, "int32"), dilation));
}

export function windowCount(size: Dim, stepping: Stepping): Dim {
  return divideDims(addDims(size, stepping.stride - spanOf(stepping)), stepping.stride);
}

/** Replaces an axis by two: the windows that fit it, and the taps of each. */
export function tapsAlong(x: Value, axis: number, stepping: Stepping): Value {
  const windows = windowCount(x.shape[axis], stepping);
  if (atMost(1, windows)) return selectOp([x, tapTable(windows, stepping)], axis);
  throw shapeMismatch("window", `a span of ${spanOf(stepping)} does not fit axis ${axis} of ${formatShape(x.shape)}.`);
}

/** The adjoint of `tapsAlong`: adds the taps of the windows onto an axis that just holds them. */
export function overlapAdded(x: Value, axis: number, stepping: Stepping): Value {
  const size = addDims(multiplyDims(addDims(x.shape[axis], -1), stepping.stride), spanOf(stepping));
  const zeros = ops.full(x.shape.toSpliced(axis, 2, size), 0, x.dtype);
  return ops.indexAdd(zeros, axis, tapTable(x.shape[axis], stepping), x);
}

/** `length` entries from `start` on, with zeros past the end. */
export function cropped(x: Value, axis: number, start: Dim, length: Dim): Value {
  const missing = subtractDims(addDims(start, length), x.shape[axis]);
  const zeros = ops.full(x.shape.with(axis, atMost(1, missing) ? missing : 0), 0, x.dtype);
  return ops.narrow(ops.concat([x, zeros], axis), axis, start, length);
}
