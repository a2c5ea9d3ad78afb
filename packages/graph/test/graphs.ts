import { fromBinary } from "@bufbuild/protobuf";
import { input, printGraph } from "@nodegrad/graph/internal";
import { ModelProtoSchema } from "onnx-buf";
import { expect } from "vitest";

export const of = (dtype, ...shape) => input({ shape, dtype }, undefined);
export const floats = (...shape) => of("float32", ...shape);

export function expectGraph(roots, text) {
  expect(printGraph([roots].flat())).toBe(text.trim().replaceAll(/^ +/gm, ""));
}

/** The names of the ops, without the leaves. */
export function opsIn(roots) {
  return Array.from(printGraph([roots].flat()).matchAll(/= (\w+)\(/g), ([, name]) => name);
}

/** The types of a stage's ONNX nodes. */
export function kernelsIn(stage) {
  return fromBinary(ModelProtoSchema, stage.model).graph.node.map(({ opType }) => opType);
}
