import { NodegradError } from "@nodegrad/base/internal";
import { isConcrete, type Known, knownElements, type TypedArray, type Value } from "@nodegrad/graph/internal";
import { activeTrace, evaluateNow, untraced } from "@nodegrad/tensor/internal";
import { WHERE } from "../file/protos.js";
import { numbersIn } from "../file/tensors.js";

/** The graph's structure depends on elements that the trace cannot know. */
export class NeedsValue extends NodegradError {
  constructor(label: string, name: string) {
    const needs = `the node ${label} needs the elements of ${JSON.stringify(name)} to know what it gives`;
    const problem =
      activeTrace()?.purpose === "export"
        ? `${needs}, and those depend on an input or on a dynamic axis. Fix that axis with null in dynamicAxes, or save the imported model by itself.`
        : `${needs}, and compile and a Trainer record one graph for all elements. Run it outside them, with forward or valueAndGrad, or take an earlier tensor as the output.`;
    super("TRACED_VALUE", WHERE, problem);
  }
}

const computed = new WeakMap<Value, TypedArray>();

/** Computes a value now, if the trace allows that. */
export function tryElements(value: Value): TypedArray | undefined {
  if (computed.has(value) || !isConcrete(value.shape)) return computed.get(value);
  const result = evaluateNow(WHERE, value);
  const elements = result && untraced(() => result.data());
  if (elements) computed.set(value, elements);
  return elements;
}

/** Elements that decide a shape or a branch: folded if they can be, and otherwise computed. */
export function requireKnown(value: Value, label: string, name: string): readonly Known[] {
  const known = knownElements(value);
  if (known) return known;
  const elements = tryElements(value);
  if (elements) return numbersIn(elements, value.dtype);
  throw new NeedsValue(label, name);
}
