// What the ops' `shardings` rules are made of.
import type { Sharding, Value } from "./value.js";

/** The axis of an operand that lines up with one of a broadcast result, unless the operand is constant along it. */
export function broadcastAxis(operand: Value, result: Value, axis: number): number | undefined {
  const own = axis - result.rank + operand.rank;
  return own >= 0 && operand.shape[own] !== 1 ? own : undefined;
}

export function broadcastShardings(node: Value): Sharding[] {
  return node.shape.map((_, axis) => ({
    inputs: node.inputs.map((input) => broadcastAxis(input, node, axis)),
    output: axis,
  }));
}

/** For an op whose inputs and output have the same axes, and which works along `axes` alone. */
export function shardingsAcross(node: Value, ...axes: readonly number[]): Sharding[] {
  const others = [...node.shape.keys()].filter((axis) => !axes.includes(axis));
  return others.map((axis) => ({ inputs: node.inputs.map(() => axis), output: axis }));
}

/** For an op whose first input and output have the samples on axis 0, and whose other inputs are weights. */
export function shardingBySample({ inputs }: Value): Sharding[] {
  return [{ inputs: inputs.map((_, index) => (index === 0 ? 0 : undefined)), output: 0 }];
}
