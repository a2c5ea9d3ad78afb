import type { Value } from "../../ir/value.js";
import { withGradient } from "../core/markers.js";
import { promote } from "../core/promotion.js";
import { add, div, minimum, mul, sub } from "./arithmetic.js";
import { greater, less, logicalAnd, maskGradient } from "./compare.js";
import { clamp } from "./rounding.js";
import { abs, erf, exp, log1p, neg, relu, sigmoid, square, tanh } from "./unary.js";

// Each has a derivative written out, because differentiating its parts would multiply 0 by an overflow at large
// magnitudes, or get a kink wrong. None uses `where`, which is several times as slow as arithmetic.

/** A function of floats, given as its value and its derivative, which may share parts. */
function curve(name: string, input: Value, build: (x: Value) => readonly [y: Value, slope: Value]): Value {
  const [x] = promote(name, [input], "float");
  const [y, slope] = build(x);
  return withGradient(y, [x], ({ upstream }) => mul(upstream, slope));
}

/** x Φ(x), whose derivative is Φ(x) + x φ(x). */
export function gelu(input: Value): Value {
  return curve("gelu", input, (x) => {
    const cumulative = add(mul(erf(mul(x, Math.SQRT1_2)), 0.5), 0.5);
    const density = exp(sub(-Math.log(2 * Math.PI) / 2, mul(square(x), 0.5)));
    return [mul(x, cumulative), add(cumulative, mul(x, density))];
  });
}

/** x (1 + tanh(u)) / 2 = x σ(2u), with u = √(2/π) (x + 0.044715 x³). */
export function tanhGelu(input: Value): Value {
  const linear = 2 * Math.sqrt(2 / Math.PI);
  const cubic = linear * 0.044715;
  return curve("gelu", input, (x) => {
    // From ±30 on the gate is exactly 0 or 1, also in float64.
    const bounded = clamp(x, -30, 30);
    const squared = square(bounded);
    const gate = sigmoid(mul(bounded, add(mul(squared, cubic), linear)));
    const gateSlope = mul(mul(gate, sub(1, gate)), add(mul(squared, 3 * cubic), linear));
    return [mul(x, gate), add(gate, mul(bounded, gateSlope))];
  });
}

/** y = x σ(x), whose derivative is σ(x) + y (1 - σ(x)). */
export function silu(input: Value): Value {
  return curve("silu", input, (x) => {
    const gate = sigmoid(x);
    const y = mul(x, gate);
    return [y, add(gate, mul(y, sub(1, gate)))];
  });
}

/** x above 0. From 0 down, a function of min(x, 0) that is 0 at 0, given with its derivative. */
function rectified(name: string, input: Value, below: (x: Value) => readonly [Value, Value | number]): Value {
  const [x] = promote(name, [input], "float");
  const [y, slope] = below(minimum(x, 0));
  return withGradient(add(relu(x), y), [x], ({ upstream }) => {
    const above = maskGradient(upstream, greater(x, 0));
    return add(above, mul(sub(upstream, above), slope));
  });
}

export function leakyRelu(input: Value, slope: number): Value {
  return rectified("leakyRelu", input, (x) => [mul(x, slope), slope]);
}

/** Below 0 it is α (eˣ - 1), computed as α tanh(x/2) (eˣ + 1), which does not cancel near 0. */
export function elu(input: Value, alpha: number): Value {
  return rectified("elu", input, (x) => {
    const slope = mul(exp(x), alpha);
    return [mul(tanh(mul(x, 0.5)), add(slope, alpha)), slope];
  });
}

/** log(1 + exp(-|x|)), by which softplus exceeds relu. */
function excess(x: Value): Value {
  return log1p(exp(neg(abs(x))));
}

/** log(1 + exp(βx)) / β, for β above 0. */
export function softplus(input: Value, beta = 1): Value {
  return curve("softplus", input, (x) => {
    const scaled = beta === 1 ? x : mul(x, beta);
    return [add(relu(x), beta === 1 ? excess(x) : div(excess(scaled), beta)), sigmoid(scaled)];
  });
}

export function logSigmoid(input: Value): Value {
  return curve("logSigmoid", input, (x) => [sub(minimum(x, 0), excess(x)), sigmoid(neg(x))]);
}

function between(x: Value, low: number, high: number): Value {
  return logicalAnd(greater(x, low), less(x, high));
}

/** Unlike with `clamp`, the gradient at 0 and at 6 is 0, as in PyTorch. */
export function relu6(x: Value): Value {
  return withGradient(clamp(x, 0, 6), [x], ({ upstream }) => maskGradient(upstream, between(x, 0, 6)));
}

export function hardSigmoid(input: Value): Value {
  const [x] = promote("hardSigmoid", [input], "float");
  return mul(relu6(add(x, 3)), 1 / 6);
}

export function hardSwish(input: Value): Value {
  return curve("hardSwish", input, (x) => {
    const gate = hardSigmoid(x);
    return [mul(x, gate), add(gate, maskGradient(mul(x, 1 / 6), between(x, -3, 3)))];
  });
}

/** x tanh(softplus(x)) = x n / (n + 2), with n = eˣ (eˣ + 2). The gate's derivative is 4 eˣ (eˣ + 1) / (n + 2)². */
export function mish(input: Value): Value {
  return curve("mish", input, (x) => {
    // From 20 on the gate is exactly 1, also in float64.
    const bounded = clamp(x, undefined, 20);
    const power = exp(bounded);
    const n = mul(power, add(power, 2));
    const divisor = add(n, 2);
    const gate = div(n, divisor);
    const gateSlope = mul(div(mul(power, 4), divisor), div(add(power, 1), divisor));
    return [mul(x, gate), add(gate, mul(bounded, gateSlope))];
  });
}
