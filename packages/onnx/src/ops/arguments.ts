import { checkAxis, type Dim, isFloat, ops, specialize, type Value } from "@nodegrad/graph/internal";
import type { Node } from "../interpret/node.js";

// What rules of several families ask of a node.

export function floatInput(node: Node, index: number): Value {
  const x = node.input(index);
  return isFloat(x.dtype) ? x : node.decline(`input ${index} is ${x.dtype}`);
}

export function rankedInput(node: Node, index: number, ...ranks: number[]): Value {
  const x = node.input(index);
  if (ranks.includes(x.rank)) return x;
  throw node.invalid(`has ${x.rank} axes in input ${index}, where ${ranks.join(" or ")} belong`);
}

/** An optional input, where one without elements stands for none. */
export function filled(node: Node, index: number): Value | undefined {
  const x = node.optional(index);
  return x?.shape.includes(0) ? undefined : x;
}

/** The attribute `axis`, counted from the start. */
export function axisOf(node: Node, x: Pick<Value, "shape">, fallback?: number): number {
  return checkAxis("axis", node.int("axis", fallback), x.shape);
}

/** A string attribute. The first of the choices is its default. */
export function choice<const T extends string>(node: Node, name: string, choices: readonly T[]): T {
  const given = node.string(name, choices[0]);
  return choices.find((one) => one === given) ?? node.decline(`${name} is ${given}`);
}

export function positive(node: Node, name: string, fallback?: number): number {
  const value = node.int(name, fallback);
  if (value > 0) return value;
  throw node.invalid(`has ${value} as ${name}, which must be at least 1`);
}

/** A size that the rule has to count through, which a dynamic axis of an export does not allow. */
export function fixed(node: Node, size: Dim): number {
  return typeof size === "number" ? size : node.decline(`the size ${size} is dynamic`);
}

/** Gives a vector the rank that makes it broadcast along one axis of x. */
export function alongAxis(vector: Value, x: Pick<Value, "shape">, axis: number): Value {
  return ops.reshape(vector, [vector.shape[0], ...x.shape.slice(axis + 1).map(() => 1)]);
}

/** ONNX counts a negative index from the end. */
export function fromStart(indices: Value, size: Dim): Value {
  return ops.where(ops.less(indices, 0), ops.add(indices, size), indices);
}

export function scaled(x: Value, factor: number): Value {
  return factor === 1 ? x : ops.mul(x, factor);
}

export function plus(x: Value, term: Value | undefined): Value {
  return term ? ops.add(x, term) : x;
}

export function lastSize(x: Value): number {
  return specialize(x.shape[x.rank - 1]);
}
