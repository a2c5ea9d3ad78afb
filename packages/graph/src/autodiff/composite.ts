import { type Op, resultsOf, Value } from "../ir/value.js";
import { stopGradient } from "../ops/core/markers.js";
import type { TensorType } from "../types/shape.js";
import { pullBack } from "./gradients.js";

interface Definition<A> {
  readonly name: string;
  /** One type for each result. The caller has checked the inputs. */
  infer(inputs: readonly Value[], attributes: A): readonly TensorType[];
  /** Of primitives alone. */
  readonly decompose: NonNullable<Op<A>["decompose"]>;
}

/** Of a backward node. Its inputs are the forward node's inputs, then its results, then the upstream gradients. */
export interface Backward<A> {
  readonly forward: A;
  /** For each input of the forward node, whether this one has its gradient among its results. */
  readonly wanted: readonly boolean[];
  /** For each result of the forward node, whether there is an upstream gradient. */
  readonly given: readonly boolean[];
}

/**
 * An op that stays one node until a backend takes it or asks for its decomposition. Its gradient is one node too, named
 * `<name>Backward`, whose own decomposition is the gradient of this one's.
 */
export function defineComposite<A>(definition: Definition<A>): (inputs: readonly Value[], attributes: A) => Value[] {
  // Through `expand`, so that the backward node finds what the forward one has computed.
  const op: Op<A> = {
    ...compositeOp(definition),
    decompose: (inputs, attributes, expand) => expand(definition, inputs, attributes).results,
  };
  return (inputs, attributes) => resultsOf(new Value(op, inputs, attributes));
}

function compositeOp<A>(definition: Definition<A>): Op<A> {
  let backwardOp: Op<Backward<A>> | undefined;
  return {
    ...definition,
    backward(node, upstreams, wanted) {
      backwardOp ??= compositeOp(backwardOf(definition));
      const inputs = [
        ...node.inputs,
        ...resultsOf(node).map(stopGradient),
        ...upstreams.filter((one) => one !== undefined),
      ];
      const attributes = { forward: node.attributes, wanted, given: upstreams.map(Boolean) };
      const gradients = resultsOf(new Value(backwardOp, inputs, attributes));
      return wanted.map((isWanted) => (isWanted ? gradients.shift() : undefined));
    },
  };
}

function backwardOf<A>(op: Definition<A>): Definition<Backward<A>> {
  return {
    name: `${op.name}Backward`,
    infer: (inputs, { wanted }) => inputs.filter((_, index) => wanted[index]),
    decompose(inputs, { forward, wanted, given }, expand) {
      const { variables, results } = expand(op, inputs.slice(0, wanted.length), forward);
      return pullBack(
        results.filter((_, index) => given[index]),
        inputs.slice(wanted.length + given.length),
        variables.filter((_, index) => wanted[index]),
      );
    },
  };
}

/** Optional inputs, which a composite's attributes name: `{ weight, bias }` becomes the list of those that are there. */
export function present<Name extends string>(
  parts: { readonly [N in Name]?: Value },
): { names: Name[]; values: Value[] } {
  const names = (Object.keys(parts) as Name[]).filter((name) => parts[name] !== undefined);
  return { names, values: names.map((name) => parts[name] as Value) };
}

export function namedInputs<Name extends string>(
  names: readonly Name[],
  values: readonly Value[],
): { [N in Name]?: Value } {
  return Object.fromEntries(names.map((name, index) => [name, values[index]])) as { [N in Name]?: Value };
}
