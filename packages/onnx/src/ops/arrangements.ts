import {
  addDims,
  atMost,
  checkAxis,
  type Dim,
  divideDims,
  ops,
  scalar,
  specialize,
  subtractDims,
  type Value,
} from "@nodegrad/graph/internal";
import { dtypeOf } from "../file/tensors.js";
import { exact, type Node, type Rules } from "../interpret/node.js";
import { choice, filled, fixed, positive, rankedInput } from "./arguments.js";
import { merged, unmerged } from "./axes.js";

const PAD_MODES = { reflect: "reflect", edge: "replicate", wrap: "circular" } as const;

/** A width below 0 crops. That comes first, so what is mirrored or repeated is what is left. */
function paddedAlong(
  node: Node,
  x: Value,
  axis: number,
  widths: readonly Dim[],
  filler: Value | keyof typeof PAD_MODES,
): Value {
  const [before, after] = widths.map((width) => (atMost(width, -1) ? 0 : width));
  const [start, end] = [subtractDims(before, widths[0]), subtractDims(after, widths[1])];
  const length = subtractDims(x.shape[axis], addDims(start, end));
  if (atMost(length, -1)) node.decline("it crops more than there is");
  const kept = ops.narrow(x, axis, start, length);
  if (before === 0 && after === 0) return kept;
  if (typeof filler !== "string") {
    const [first, last] = [before, after].map((width) => ops.broadcastTo(filler, x.shape.with(axis, width)));
    return ops.concat([first, kept, last], axis);
  }
  const most = filler === "edge" ? Number.POSITIVE_INFINITY : specialize(length) - Number(filler === "reflect");
  if (Math.max(specialize(before), specialize(after)) > most) node.decline("the padding is wider than the axis");
  const all = x.shape.map((_, other) => (other === axis ? ([before, after] as const) : ([0, 0] as const)));
  return ops.pad(kept, all, { mode: PAD_MODES[filler] });
}

function axesOf(x: Value, listed: readonly number[] | undefined): number[] {
  return listed?.map((axis) => checkAxis("pad", axis, x.shape)) ?? [...x.shape.keys()];
}

/** [rows, columns]: how far each element lies to the right of the diagonal. */
function diagonalsOf(x: Value): Value {
  const [rows, columns] = x.shape.slice(-2).map((size) => ops.arange(size, "int64"));
  return ops.sub(columns, ops.unsqueeze(rows, 1));
}

/** Whether the channels are stored within each position of the block, as "DCR" has it. */
function hasChannelsInside(node: Node): boolean {
  return choice(node, "mode", ["DCR", "CRD"]) === "DCR";
}

export const ARRANGEMENTS: Rules = {
  Pad: (node) => {
    const [x, mode] = [node.input(0), choice(node, "mode", ["constant", "reflect", "edge", "wrap"])];
    const widths = node.ints("pads") ?? node.dims(1);
    const axes = axesOf(x, node.listed("axes", 3));
    if (widths.length !== 2 * axes.length) throw node.invalid(`has ${widths.length} pads for ${axes.length} axes`);
    const value = ops.reshape(filled(node, 2) ?? scalar(node.float("value", 0), x.dtype), []);
    const filler = mode === "constant" ? value : mode;
    return axes.reduce(
      (rest, axis, at) => paddedAlong(node, rest, axis, [widths[at], widths[at + axes.length]], filler),
      x,
    );
  },
  CenterCropPad: exact((node) => {
    const [x, sizes] = [node.input(0), node.numbers(1)];
    const axes = axesOf(x, node.ints("axes"));
    if (sizes.length !== axes.length) throw node.invalid(`has ${sizes.length} sizes for ${axes.length} axes`);
    return axes.reduce((rest, axis, at) => {
      const change = sizes[at] - fixed(node, x.shape[axis]);
      const before = Math.trunc(change / 2) + 0;
      return paddedAlong(node, rest, axis, [before, change - before], scalar(0, x.dtype));
    }, x);
  }),
  Tile: exact((node) => ops.tile(node.input(0), node.dims(1))),
  Trilu: (node) => {
    const [x, k] = [node.input(0), node.optional(1)];
    if (x.rank < 2) throw node.invalid("needs 2 axes or more");
    const keeps = node.flag("upper", true) ? ops.greaterEqual : ops.lessEqual;
    return ops.where(keeps(diagonalsOf(x), k ? ops.reshape(k, []) : 0), x, scalar(0, x.dtype));
  },
  EyeLike: exact((node) => {
    const x = rankedInput(node, 0, 2);
    const dtype = node.has("dtype") ? dtypeOf(node.int("dtype")) : x.dtype;
    return ops.cast(ops.equal(diagonalsOf(x), node.int("k", 0)), dtype ?? node.decline("no Tensor holds that type"));
  }),
  DepthToSpace: exact((node) => {
    const [x, block] = [rankedInput(node, 0, 4), positive(node, "blocksize")];
    const channels = divideDims(x.shape[1], block * block);
    const apart = hasChannelsInside(node)
      ? ops.permute(unmerged(x, 1, [block, block, channels]), [0, 3, 4, 1, 5, 2])
      : ops.permute(unmerged(x, 1, [channels, block, block]), [0, 1, 4, 2, 5, 3]);
    return merged(merged(apart, 4), 2);
  }),
  SpaceToDepth: exact((node) => {
    const [x, block] = [rankedInput(node, 0, 4), positive(node, "blocksize")];
    const apart = [3, 2].reduce((rest, axis) => unmerged(rest, axis, [divideDims(x.shape[axis], block), block]), x);
    return merged(ops.permute(apart, hasChannelsInside(node) ? [0, 3, 5, 1, 2, 4] : [0, 1, 3, 5, 2, 4]), 1, 3);
  }),
};
