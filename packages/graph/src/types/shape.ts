import { invalidArgument, NodegradError } from "@nodegrad/base/internal";
import {
  atMost,
  axesIn,
  type Dim,
  evaluateDim,
  exampleOf,
  hintOf,
  multiplyDims,
  type Sizes,
  SymbolicDim,
  sameDim,
  specialize,
} from "./dim.js";
import { DTYPES, type DType } from "./dtypes.js";
import { formatQuantization, type Quantization } from "./quantization.js";

export type Shape = readonly Dim[];

export interface TensorType {
  readonly shape: Shape;
  readonly dtype: DType;
}

export interface ConcreteType extends TensorType {
  readonly shape: readonly number[];
}

/** The longest typed array that Node 20 can make. */
export const MAX_TENSOR_BYTES: number = 2 ** 32;

export function formatShape(shape: Shape): string {
  return `[${shape.join(", ")}]`;
}

export function formatType({
  dtype,
  shape,
  quantization,
}: TensorType & { readonly quantization?: Quantization }): string {
  return `${dtype} ${formatShape(shape)}${formatQuantization(quantization)}`;
}

export function sizeOf(shape: Shape): Dim {
  return shape.reduce(multiplyDims, 1);
}

/** How many elements there are. It specializes a symbolic shape. */
export function countOf(shape: Shape): number {
  return shape.reduce<number>((count, dim) => count * specialize(dim), 1);
}

/** The same as a guess, for comparing costs. */
export function hintedCount(shape: Shape): number {
  return shape.reduce<number>((count, dim) => count * hintOf(dim), 1);
}

export function shapeAt(shape: Shape, sizes: Sizes): readonly number[] {
  return isConcrete(shape) ? shape : shape.map((dim) => evaluateDim(dim, ({ name }) => sizes[name]));
}

/** In the call that is being traced. */
export function exampleBytes({ shape, dtype }: TensorType): number {
  return shape.reduce<number>((bytes, dim) => bytes * exampleOf(dim), DTYPES[dtype].bytes);
}

/** Ops treat a symbolic size as one that is not 0, so the trace must hold only where that is so. */
export function assumeElements(shape: Shape): void {
  for (const dim of shape) {
    if (typeof dim === "number" || atMost(1, dim)) continue;
    for (const { guards } of axesIn(dim)) if (guards) guards.hasEmptyValue = true;
  }
}

export function byteLengthOf({ shape, dtype }: TensorType): number {
  return countOf(shape) * DTYPES[dtype].bytes;
}

/** The type that the runtime sees: a complex number is a last axis of two floats. */
export function storedType(type: TensorType): TensorType {
  const { part } = DTYPES[type.dtype];
  return part ? { shape: [...type.shape, 2], dtype: part } : type;
}

export function isConcrete(shape: Shape): shape is readonly number[] {
  return shape.every((dim) => typeof dim === "number");
}

export function sameShape(a: Shape, b: Shape): boolean {
  return a.length === b.length && a.every((dim, axis) => sameDim(dim, b[axis]));
}

export function isDim(value: unknown): value is Dim {
  return value instanceof SymbolicDim || (Number.isSafeInteger(value) && (value as number) >= 0);
}

/** Returns a copy, so that the caller's array can change afterwards. */
export function checkShape(where: string, shape: unknown): Shape {
  if (Array.isArray(shape) && [...shape].every(isDim)) return [...shape];
  throw invalidArgument(where, "the shape", "an array of whole numbers from 0", shape);
}

export function checkSize(where: string, type: TensorType): void {
  const bytes = exampleBytes(type);
  if (bytes <= MAX_TENSOR_BYTES) return;
  const size = (bytes / 2 ** 30).toFixed(1);
  throw new NodegradError(
    "TOO_LARGE",
    where,
    `${formatType(type)} would take ${size} GiB. A tensor holds up to 4 GiB.`,
  );
}

/** A negative axis counts from the end. */
export function checkAxis(where: string, axis: unknown, shape: Shape): number {
  const rank = shape.length;
  if (typeof axis === "number" && Number.isInteger(axis) && axis >= -rank && axis < rank) return (axis + rank) % rank;
  if (rank === 0) throw new NodegradError("INVALID_ARGUMENT", where, "a scalar has no axes.");
  throw invalidArgument(where, `an axis of ${formatShape(shape)}`, `from ${-rank} to ${rank - 1}`, axis);
}

/** A shape error, which also explains the usual cause when one of the shapes has a dynamic axis. */
export function shapeMismatch(where: string, problem: string, ...shapes: Shape[]): NodegradError {
  const advice = " A size from x.shape is fixed in an export; x.dim(axis) follows a dynamic axis.";
  return new NodegradError("SHAPE_MISMATCH", where, shapes.every(isConcrete) ? problem : problem + advice);
}

/** NumPy's broadcasting, or undefined where it does not apply. */
export function tryBroadcast(a: Shape, b: Shape): Shape | undefined {
  const [long, short] = a.length >= b.length ? [a, b] : [b, a];
  const result = [...long];
  for (const [index, dim] of short.entries()) {
    const axis = index + long.length - short.length;
    if (result[axis] === 1) result[axis] = dim;
    else if (dim !== 1 && !sameDim(dim, result[axis])) return undefined;
  }
  return result;
}

export function broadcastsTo(from: Shape, to: Shape): boolean {
  const result = tryBroadcast(from, to);
  return result !== undefined && sameShape(result, to);
}

export function broadcastShapes(where: string, shapes: readonly Shape[]): Shape {
  return shapes.reduce((result, shape) => {
    const next = tryBroadcast(result, shape);
    if (next) return next;
    const rule = "From the last axis back, sizes must be equal or 1.";
    throw shapeMismatch(where, `cannot broadcast ${shapes.map(formatShape).join(" with ")}. ${rule}`, ...shapes);
  });
}
