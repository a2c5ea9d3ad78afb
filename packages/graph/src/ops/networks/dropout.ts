import { defineComposite } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import type { Shape } from "../../types/shape.js";
import { randomBits } from "../core/random.js";
import { mul } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { greaterEqual } from "../elementwise/compare.js";

/** Few enough that the threshold for a probability of 1 is still an int32. */
const BITS = 30;

/** An element is dropped if its random bits are below this. */
export function dropoutThreshold(probability: number): number {
  return Math.round(probability * 2 ** BITS);
}

/** True where an element is not dropped. */
export function keptMask(counter: Value, shape: Shape, probability: number): Value {
  return greaterEqual(randomBits(counter, shape, BITS), dropoutThreshold(probability));
}

const dropoutOp = defineComposite<{ readonly probability: number; readonly mask: Shape }>({
  name: "dropout",
  infer: ([x]) => [x],
  decompose: ([x, counter], { probability, mask }) => [
    mul(x, mul(cast(keptMask(counter, mask, probability), x.dtype), probability === 1 ? 0 : 1 / (1 - probability))),
  ],
});

/** x · kept / (1 - probability), for a mask whose shape broadcasts to x. */
export function dropout(x: Value, counter: Value, probability: number, mask: Shape): Value {
  return dropoutOp([x, counter], { probability, mask })[0];
}
