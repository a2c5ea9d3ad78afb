import { type ConcreteType, countOf, loadElement } from "@nodegrad/graph/internal";
import type { TensorProto } from "onnx-buf";
import { elementsOf, tensorTypeOf } from "../file/tensors.js";

// What the elements of a float constant show about how it came to be.

export interface Values extends ConcreteType {
  readonly count: number;
  at(index: number): number;
}

/** Raw data is read where it lies, since most constants are told apart by their first few elements. */
export function valuesOf(proto: TensorProto): Values {
  const { shape, dtype } = tensorTypeOf(proto) as ConcreteType;
  const { buffer, byteOffset, byteLength } = proto.rawData.length > 0 ? proto.rawData : elementsOf(proto, dtype);
  const [view, half] = [new DataView(buffer, byteOffset, byteLength), new Uint16Array(1)];
  const at = (index: number): number => {
    if (dtype === "float32") return view.getFloat32(4 * index, true);
    if (dtype === "float64") return view.getFloat64(8 * index, true);
    half[0] = view.getUint16(2 * index, true);
    return Number(loadElement(half, 0, dtype));
  };
  return { shape, dtype, count: countOf(shape), at };
}

export function longAxes({ shape }: Values): number[] {
  return shape.filter((size) => size > 1);
}

/** Whether something holds from `start` up to but not including `end`. */
function throughout(start: number, end: number, holds: (index: number) => boolean): boolean {
  for (let index = start; index < end; index++) if (!holds(index)) return false;
  return true;
}

/** The first few values that differ. */
function distinctValues({ count, at }: Pick<Values, "count" | "at">, most: number): number[] {
  const found = new Set<number>();
  throughout(0, count, (index) => found.add(at(index)).size < most);
  return [...found];
}

export function isUniform(values: Values): boolean {
  return distinctValues(values, 2).length === 1;
}

/** Also the bias of an LSTM from Keras, which starts with ones for the forget gate. */
export function isZerosAndOnes(values: Values): boolean {
  return distinctValues(values, 3).every((value) => value === 0 || value === 1);
}

/** Zeros and ones in a plane, or zeros and a number that shuts a softmax. */
export function looksLikeMask(values: Values): boolean {
  const distinct = distinctValues(values, 3);
  if (distinct.length > 2) return false;
  if (distinct.some((value) => !(Math.abs(value) < 1e4))) return true;
  const isTwoValued = distinct.length === 2 && distinct.includes(0);
  return longAxes(values).length >= 2 && isTwoValued && (distinct.includes(1) || distinct.includes(-100));
}

/** As sines and cosines from position 0 are: the greatest magnitude is 1. */
export function peaksAtOne({ count, at }: Values): boolean {
  const magnitudes = (holds: (size: number) => boolean): boolean =>
    throughout(0, count, (index) => holds(Math.abs(at(index))));
  return magnitudes((size) => size <= 1) && !magnitudes((size) => size < 0.99);
}

/** Further on, the rounding of the angles shows. */
const MOST_POSITIONS = 32;

/** A table of sinusoidal or rotary positions. One step of training would leave more than rounding does. */
export function isSinusoidal(values: Values): boolean {
  const axes = longAxes(values);
  if (axes.length < 2 || values.count < 8) return false;
  const tolerance = { float16: 4e-3, bfloat16: 3e-2 }[values.dtype as string] ?? 1e-4;
  const width = axes[axes.length - 1];
  return hasWaves(values, width, tolerance) || (peaksAtOne(values) && hasPairs(values, width, tolerance));
}

/** Each column is a wave, x[n - 1] + x[n + 1] = 2 cos(ω) x[n], and they have several frequencies. */
function hasWaves({ count, at }: Values, width: number, tolerance: number): boolean {
  const rows = Math.min(count / width, MOST_POSITIONS);
  if (rows < 4) return false;
  // Some tables start with rows for padding or a class token.
  const inner = Array.from({ length: rows - 1 }, (_, row) => row).slice(rows >= 8 ? 3 : 1);
  const factors: number[] = [];
  const isWave = (column: number): boolean => {
    const x = (row: number): number => at(row * width + column);
    const total = (term: (row: number) => number): number => inner.reduce((sum, row) => sum + term(row), 0);
    const power = total((row) => x(row) ** 2);
    const factor = power === 0 ? 2 : total((row) => x(row) * (x(row - 1) + x(row + 1))) / power;
    const scale = Math.max(...inner.map((row) => Math.abs(x(row))));
    factors.push(factor);
    return inner.every((row) => Math.abs(x(row - 1) + x(row + 1) - factor * x(row)) <= tolerance * scale);
  };
  return throughout(0, width, isWave) && factors.some((factor) => Math.abs(factor - factors[0]) > 0.1);
}

/** For positions in a plane: sin² + cos² = 1, so the mean square is 1/2 in each row that is not all zeros. */
function hasPairs({ count, at }: Values, width: number, tolerance: number): boolean {
  const meanSquare = (start: number, length: number): number => {
    let total = 0;
    for (let index = start; index < start + length; index++) total += at(index) ** 2;
    return total / length;
  };
  const isHalf = (mean: number): boolean => Math.abs(mean - 0.5) <= tolerance / 4;
  const fits = (row: number): boolean => [meanSquare(row * width, width)].every((mean) => mean === 0 || isHalf(mean));
  const areMany = distinctValues({ count, at }, 6).length === 6;
  // With the channels first, the pairs are in different rows.
  return areMany && (throughout(0, count / width, fits) || isHalf(meanSquare(0, count)));
}

/** The first few rows of a matrix that are all zeros. */
export function zeroRows({ shape: [rows, width], at }: Values, most: number): number[] {
  const found: number[] = [];
  for (let row = 0; row < rows && found.length < most; row++) {
    if (throughout(row * width, (row + 1) * width, (index) => at(index) === 0)) found.push(row);
  }
  return found;
}
