import type { Module } from "@nodegrad/layers";
import { contentsOf } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";
import type { OnnxPort } from "../signature.js";

/** The key of a method that gives an example of each input. */
export const EXAMPLES: unique symbol = Symbol("examples");

/** A module that can be exported with no options. Its ports name the dynamic axes. */
export interface SelfDescribing extends Module {
  readonly inputs: readonly OnnxPort[];
  readonly [EXAMPLES]?: () => Record<string, Tensor>;
}

export function selfDescribingIn(model: Module): SelfDescribing[] {
  const modules: readonly object[] = contentsOf(model).modules;
  return modules.filter((module): module is SelfDescribing => EXAMPLES in module);
}
