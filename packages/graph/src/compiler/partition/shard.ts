import { withOrigin } from "../../ir/origin.js";
import { broadcastShardings } from "../../ir/shardings.js";
import { type Sharding, Value } from "../../ir/value.js";
import { rewrite, topologicalOrder } from "../../ir/walk.js";
import { input } from "../../ops/core/leaves.js";
import { add, div, mul } from "../../ops/elementwise/arithmetic.js";
import { selectOp } from "../../ops/movement/indexing.js";
import { reshape, reshapeOp, transposeOp } from "../../ops/movement/reshape.js";
import { concat } from "../../ops/movement/slice.js";
import { sumOp } from "../../ops/reductions/reduce.js";
import { divideDims, isMultiple } from "../../types/dim.js";
import { type Shape, sameShape, sizeOf } from "../../types/shape.js";
import { isProduct } from "../passes/mixed-precision.js";

/**
 * Where each value of a graph is computed, when its batch is divided among shards that run side by side. This is the
 * proof that sharding changes nothing but rounding: a node joins the shards only by one of its op's own `shardings`.
 *
 * - What is neither `sharded` nor `late` is free. No product of the batch comes before it, so a shard computes as much
 *   of it as it needs from the whole inputs. That is how each shard knows the number of labels that a mean divides by.
 * - A `sharded` value is held in pieces along an axis, or as terms of a sum.
 * - A `late` one needs the work of several shards, and is computed after them.
 */
export interface Division {
  readonly count: number;
  readonly sharded: ReadonlyMap<Value, Sharding | typeof OF_TERMS>;
  readonly late: ReadonlySet<Value>;
  /** The sharded values that are needed afterwards. */
  readonly handedOver: readonly Value[];
}

/** The node is linear in the inputs that are sums, so each shard applies it to its own terms. */
const OF_TERMS = { output: "sum" } as const;

/** `batched` are the inputs whose axis 0 is worth trying. A wrong guess costs speed, not correctness. */
export function divide(roots: readonly Value[], batched: readonly Value[], count: number): Division {
  const [sharded, late] = [new Map<Value, Sharding | typeof OF_TERMS>(), new Set<Value>()];
  /** For a free value, the axis that the batch has come to lie on. */
  const hints = new Map(batched.map((value) => [value, 0]));
  const isSum = (value: Value): boolean => sharded.get(value)?.output === "sum";
  const order = topologicalOrder(roots);

  for (const node of order) {
    const { inputs } = node;
    if (inputs.some((value) => late.has(value))) {
      late.add(node);
    } else if (inputs.some(isSum)) {
      if (isLinear(node, isSum, (value) => !sharded.has(value))) sharded.set(node, OF_TERMS);
      else late.add(node);
    } else if (inputs.some((value) => sharded.has(value))) {
      const suits = (sharding: Sharding): boolean =>
        inputs.every((value, index) => !sharded.has(value) || sharded.get(value)?.output === sharding.inputs[index]);
      const sharding = shardingsOf(node, count).find(suits);
      if (sharding) sharded.set(node, sharding);
      else late.add(node);
    } else if (inputs.some((value) => hints.has(value))) {
      const first = inputs.findIndex((value) => hints.has(value));
      const sharding = shardingsOf(node, count).find((each) => each.inputs[first] === hints.get(inputs[first]));
      if (sharding && isProduct(node)) sharded.set(node, sharding);
      else if (sharding && sharding.output !== "sum") hints.set(node, sharding.output);
    }
  }
  const needed = [...roots, ...[...late].flatMap(({ inputs }) => inputs)];
  return { count, sharded, late, handedOver: [...new Set(needed.filter((value) => sharded.has(value)))] };
}

/** Only where that hands over no more than before: a large sum is scaled afterwards, once. */
function isLinear(node: Value, isSum: (value: Value) => boolean, isFree: (value: Value) => boolean): boolean {
  const [a, b] = node.inputs;
  if ([sumOp, reshapeOp, transposeOp].some((op) => op.matches(node))) return true;
  if (add.matches(node)) return isSum(a) && isSum(b);
  if (sizeOf(node.shape) !== 1) return false;
  return div.matches(node) ? isFree(b) : mul.matches(node) && (isFree(a) || isFree(b));
}

function shardingsOf(node: Value, count: number): readonly Sharding[] {
  const divides = ({ shape }: Value, axis: number | undefined): boolean =>
    axis === undefined || (shape[axis] !== 0 && isMultiple(shape[axis], count));
  const canAddUp = node.dtype === "float32" || node.dtype === "float64" || node.dtype === "int64";
  return (node.op.shardings?.(node) ?? (node.op.elementwise ? broadcastShardings(node) : [])).filter(
    ({ inputs, output }) =>
      inputs.every((axis, index) => divides(node.inputs[index], axis)) &&
      (output === "sum" ? canAddUp : divides(node, output)),
  );
}

export interface Shards {
  /** How many of them run at a time. */
  readonly threads: number;
  /** An input of the shards' one graph, which says which of them is running. */
  readonly index: Value;
  readonly results: readonly Value[];
  /** For each shard, the inputs through which `roots` read its results. */
  readonly received: readonly (readonly Value[])[];
  /** What is left to do after the shards. */
  readonly roots: readonly Value[];
}

/** A free value is divided by dividing what it is made of, but no further back than this, to spare the stack. */
const DEEPEST_PIECE = 200;

export function shard(roots: readonly Value[], { count, sharded, handedOver }: Division, threads: number): Shards {
  const index = input({ shape: [], dtype: "int32" }, undefined);
  const shrunk = (shape: Shape, axis: number): Shape => shape.with(axis, divideDims(shape[axis], count));
  const pieces = new Map<Value, Value>();
  const freePieces = new Map<string, Value>();

  const pieceBy = (node: Value, { inputs: axes, output }: Sharding, depth: number): Value => {
    const inputs = node.inputs.map((value, at) => pieces.get(value) ?? freePiece(value, axes[at], depth + 1));
    const shape = output === "sum" ? node.shape : shrunk(node.shape, output);
    const { op, attributes, origin } = node;
    const piece = withOrigin(
      origin,
      () => op.piece?.(inputs, attributes, { shape, count, index }) ?? new Value(op, inputs, attributes),
    );
    if (!sameShape(piece.shape, shape)) throw new Error(`A piece of ${op.name} has the wrong shape.`);
    return piece;
  };
  const freePiece = (value: Value, axis: number | undefined, depth: number): Value => {
    if (axis === undefined) return value;
    const key = `${value.id} ${axis}`;
    const known = freePieces.get(key);
    if (known) return known;
    const sharding =
      depth < DEEPEST_PIECE ? shardingsOf(value, count).find(({ output }) => output === axis) : undefined;
    const apart = shrunk(value.shape, axis).toSpliced(axis, 0, count);
    const piece = sharding ? pieceBy(value, sharding, depth) : selectOp([reshape(value, apart), index], axis);
    freePieces.set(key, piece);
    return piece;
  };
  for (const [node, sharding] of sharded) {
    const ofTerms = (): Value => node.withInputs(node.inputs.map((value) => pieces.get(value) ?? value));
    pieces.set(node, "inputs" in sharding ? pieceBy(node, sharding, 0) : withOrigin(node.origin, ofTerms));
  }

  const results = handedOver.map((value) => pieces.get(value) as Value);
  const received = Array.from({ length: count }, () => results.map((result) => input(result, undefined)));
  const joined = new Map(
    handedOver.map((value, at) => {
      const [parts, along] = [received.map((all) => all[at]), sharded.get(value)?.output];
      const join = (): Value => (typeof along === "number" ? concat(parts, along) : parts.reduce((a, b) => add(a, b)));
      return [value, withOrigin({ owner: "shards" }, join)];
    }),
  );
  const rest = rewrite(
    roots,
    (node, original) => joined.get(original) ?? node,
    (node) => !joined.has(node),
  );
  return { threads, index, results, received, roots: rest };
}
