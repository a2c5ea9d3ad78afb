import type { ErrorCode } from "@nodegrad/base/internal";
import { defineOp, type GradientContext, type Op, type Value } from "../../ir/value.js";
import type { Dim } from "../../types/dim.js";
import type { Shape } from "../../types/shape.js";

/** Ops that give their first input back, and mean something only to autodiff or to the planner. */
const PASS_THROUGH: Pick<Op, "infer" | "lower" | "takesComplex"> = {
  takesComplex: true,
  infer: ([x]) => x,
  lower: (onnx, { inputs: [x] }) => onnx.nameOf(x),
};

export const variableOp = defineOp<undefined>({
  ...PASS_THROUGH,
  name: "variable",
  gradient: ({ upstream }) => upstream,
});

/** A new name for x. Differentiating with respect to it leaves out other uses of x. */
export function variable(x: Value): Value {
  return variableOp([x]);
}

export const stopGradientOp = defineOp<undefined>({ ...PASS_THROUGH, name: "stopGradient", gradient: () => undefined });

export function stopGradient(x: Value): Value {
  return stopGradientOp([x]);
}

/** Marks the divisor of a `countedMean`. */
export const countOp = defineOp<undefined>({ ...PASS_THROUGH, name: "count", gradient: ({ upstream }) => upstream });

/** Gives the gradient for `inputs[index]`, as an op's own rule does. */
export type Rule = (context: Omit<GradientContext<unknown>, "attributes">) => Value | undefined;

export const ruleOp = defineOp<{ readonly rule: Rule; readonly alsoInside: boolean }>({
  ...PASS_THROUGH,
  name: "withGradient",
  gradient: ({ upstream, output, inputs, index, attributes: { rule, alsoInside } }) => {
    if (index === 0) return alsoInside ? upstream : undefined;
    return rule({ upstream, output, inputs: inputs.slice(1), index: index - 1 });
  },
});

/**
 * A result that was composed from `inputs`, with a rule that is shorter or more exact than differentiating its
 * parts. The rule may use those parts, and second derivatives then go through them.
 */
export function withGradient(result: Value, inputs: readonly Value[], rule: Rule): Value {
  return ruleOp([result, ...inputs], { rule, alsoInside: false });
}

/** A message with sizes in it, which are filled in when it is needed. */
export type Sized = string | readonly (string | Dim)[];

/** A tag for a template whose values are sizes, shapes or text. */
export function sized(texts: TemplateStringsArray, ...values: readonly (string | Dim | Shape)[]): Sized {
  const partsOf = (value: string | Dim | Shape = ""): (string | Dim)[] =>
    Array.isArray(value)
      ? ["[", ...value.flatMap((dim, axis) => (axis > 0 ? [", ", dim] : [dim])), "]"]
      : [value as string | Dim];
  return texts.flatMap((text, index) => [text, ...partsOf(values[index])]);
}

export interface Failure {
  readonly code: ErrorCode;
  readonly where: string;
  /** `{value}` and `{position}` stand for the first offending element. */
  readonly problem: Sized;
}

export const checkOp = defineOp<Failure>({ ...PASS_THROUGH, name: "check", gradient: ({ upstream }) => upstream });

/**
 * Gives x back. If an element of `invalid` is true, the run throws before anything is assigned. The graph does
 * run to its end, so what follows must be safe for bad values. In an export, the runtime fails.
 */
export function check(x: Value, invalid: Value, failure: Failure): Value {
  return checkOp([x, invalid], failure);
}
