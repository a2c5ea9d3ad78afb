import { input, printGraph } from "@nodegrad/graph/internal";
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
