import { TensorProto_DataType } from "onnx-buf";
import { defineOp, type Value } from "../../ir/value.js";
import type { Emitter } from "../../onnx/emitter.js";
import { DTYPES, type DType } from "../../types/dtypes.js";
import { type Shape, sizeOf } from "../../types/shape.js";
import { mul, sub } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { cos, log, sqrt } from "../elementwise/unary.js";

/** Some elements of a larger draw, as int32s that broadcast: their samples, and their positions in those. */
export type Places = readonly [rows: Value, columns: Value];

interface Draw {
  readonly shape: Shape;
  /** From 1 to 31. */
  readonly bits: number;
  /** Tells apart the tensors that one draw needs. */
  readonly lane: number;
  /** The second and third inputs are `Places`. */
  readonly isPlaced?: boolean;
}

/**
 * Random int32s, as a hash of the counter (int32 [seed low, seed high, draw]), the position along axis 0, and the
 * position within that sample. A sample's numbers therefore do not depend on how many samples there are.
 *
 * In a part of a batch, the counter has two more entries: the part's first sample and its number of samples. If axis 0
 * is a multiple of that number, its positions are counted from the start of the whole batch.
 */
export const randomBitsOp = defineOp<Draw>({
  name: "random",
  infer: (_, { shape }) => ({ shape, dtype: "int32" }),
  lower: (onnx, { inputs, attributes }) => lowerHash(onnx, inputs, attributes),
});

/** 2³² over the golden ratio, and the fractional parts of √2 and √3, all odd. */
const [GOLDEN, ROOT_2, ROOT_3] = [0x9e3779b9, 0x6a09e667, 0xbb67ae85];

/**
 * It uses only addition, multiplication and a right shift on uint32, which every provider can do. Samples and
 * positions are mixed thoroughly while they are still two vectors, which leaves few passes at the full size. The CPU's
 * kernels give the same bits, in c/core/random.h.
 */
function lowerHash(onnx: Emitter, [counter, ...rest]: readonly Value[], attributes: Draw): string {
  const { shape, bits, lane, isPlaced } = attributes;
  const places = isPlaced ? rest : undefined;
  const unsigned = (x: Value | string): string => onnx.node("Cast", [x], { to: TensorProto_DataType.UINT32 });
  const word = (value: number): string => unsigned(onnx.scalar(value | 0, "int32"));
  const plus = (a: string, b: string): string => onnx.node("Add", [a, b]);
  const times = (a: string, b: string): string => onnx.node("Mul", [a, b]);
  const shift = (x: string, by: number): string => onnx.idioms.shiftRight(onnx, x, by, word);
  /** A product's high bits are its best; this brings them down. */
  const stir = (x: string): string => plus(x, shift(x, 16));
  /** t (2t + odd) is a bijection that, unlike a product with a constant, is not linear. */
  const absorb = (state: string, key: string): string => {
    const t = plus(state, key);
    return stir(times(t, plus(plus(t, t), word(GOLDEN))));
  };
  const placed = (at: Value | string, spread: number): string => times(unsigned(at), word(spread));
  const positions = (range: string, layout: Shape, spread: number): string =>
    onnx.reshape(placed(range, spread), layout);

  const entry = (index: number): string => onnx.node("Gather", [counter, onnx.scalar(index, "int32")]);
  const [low, high, draw] = [0, 1, 2].map((index) => unsigned(entry(index)));
  const [samples, each] = [shape[0] ?? 1, sizeOf(shape.slice(1))];
  let rows = onnx.range(samples);
  if (counter.shape[0] === 5 && shape.length > 0) {
    const count = onnx.int32(samples);
    const perSample = onnx.node("Div", [count, entry(4)]);
    const isMultiple = onnx.cast(onnx.node("Equal", [times(perSample, entry(4)), count]), "int32");
    rows = plus(rows, times(times(entry(3), perSample), isMultiple));
  }
  const row = [low, draw, high, word(lane)].reduce(
    absorb,
    places ? placed(places[0], ROOT_2) : positions(rows, [samples, 1], ROOT_2),
  );
  const column = [draw, low].reduce(
    absorb,
    places ? placed(places[1], ROOT_3) : positions(onnx.range(each), [1, each], ROOT_3),
  );
  const a = plus(row, column);
  const b = plus(absorb(row, draw), absorb(column, high));
  const hash = plus(times(stir(times(a, b)), a), b);
  return onnx.reshape(onnx.cast(shift(hash, 32 - bits), "int32"), shape);
}

export function randomBits(counter: Value, shape: Shape, bits: number): Value {
  return randomBitsOp([counter], { shape, bits, lane: 0 });
}

const FLOAT32_FRACTION_BITS = 23;

/** From 0 up to, but not including, 1, in steps of 2⁻²⁴ or of the finest that the dtype holds. */
export function uniform(counter: Value, shape: Shape, dtype: DType, places?: Places, lane = 0): Value {
  const bits = (DTYPES[dtype].narrow?.fractionBits ?? FLOAT32_FRACTION_BITS) + 1;
  const drawn = randomBitsOp([counter, ...(places ?? [])], { shape, bits, lane, isPlaced: places !== undefined });
  return cast(mul(cast(drawn, "float32"), 2 ** -bits), dtype);
}

/** Box and Muller's transform: √(-2 ln u) cos(2πv). */
export function normal(counter: Value, shape: Shape, dtype: DType, places?: Places): Value {
  const [u, v] = [0, 1].map((lane) => uniform(counter, shape, DTYPES[dtype].narrow ? "float32" : dtype, places, lane));
  return cast(mul(sqrt(mul(log(sub(1, u)), -2)), cos(mul(v, 2 * Math.PI))), dtype);
}
