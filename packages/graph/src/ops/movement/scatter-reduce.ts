import { defineOp, type GradientContext, type Value } from "../../ir/value.js";
import { div, mul } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { equal, maskGradient, where } from "../elementwise/compare.js";
import { gatherOp, scatterAddOp } from "./indexing.js";

interface Scattering {
  readonly axis: number;
  readonly reduction: "max" | "min" | "mul";
}

/** As `scatterAddOp`, with another way to combine each element with its terms. Unchecked. */
export const scatterReduceOp = defineOp<Scattering>({
  name: "scatterReduce",
  infer: ([x]) => x,
  lower: (onnx, { inputs, attributes: { axis, reduction } }) =>
    onnx.node("ScatterElements", inputs, { axis, reduction }),
  gradient: (context): Value => (context.attributes.reduction === "mul" ? ofProduct : ofExtreme)(context),
});

/** Those that tie share the gradient equally. */
function ofExtreme({ upstream, output, inputs, attributes: { axis }, index }: GradientContext<Scattering>): Value {
  const [x, indices, terms] = inputs;
  const [stays, wins] = [equal(x, output), equal(terms, gatherOp([output, indices], axis))];
  const share = div(upstream, scatterAddOp([cast(stays, x.dtype), indices, cast(wins, x.dtype)], axis));
  return index === 0 ? maskGradient(share, stays) : maskGradient(gatherOp([share, indices], axis), wins);
}

/** A factor's derivative is the product of the others. Zeros are counted apart, since they cannot be divided out. */
function ofProduct({ upstream, inputs, attributes, index }: GradientContext<Scattering>): Value {
  const [x, indices, terms] = inputs;
  const isZero = (factors: Value): Value => cast(equal(factors, 0), x.dtype);
  const nonZero = (factors: Value): Value => where(equal(factors, 0), 1, factors);
  const atOwn = (whole: Value): Value => (index === 0 ? whole : gatherOp([whole, indices], attributes.axis));
  const product = mul(upstream, scatterReduceOp([nonZero(x), indices, nonZero(terms)], attributes));
  const zeros = scatterAddOp([isZero(x), indices, isZero(terms)], attributes.axis);
  return maskGradient(div(atOwn(product), nonZero(inputs[index])), equal(atOwn(zeros), isZero(inputs[index])));
}
