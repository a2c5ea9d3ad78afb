import { invalidArgument } from "@nodegrad/base/internal";
import type { Value } from "@nodegrad/graph/internal";
import { Tensor } from "@nodegrad/tensor";
import { compose } from "@nodegrad/tensor/internal";

export type Optional<Name extends string, T> = { readonly [Key in Name]?: T };

/** The optional tensors that were given, and a function that finds their values again by name. */
export function givenOf<Name extends string>(
  where: string,
  optional: Optional<Name, Tensor>,
): { names: string[]; tensors: Tensor[]; byName: (values: readonly Value[]) => Optional<Name, Value> } {
  const given = Object.entries(optional).filter(([, tensor]) => tensor !== undefined);
  const names = given.map(([name]) => name);
  const tensors = given.map(([name, tensor]) => {
    if (tensor instanceof Tensor) return tensor;
    throw invalidArgument(where, name, "a Tensor", tensor);
  });
  const byName = (values: readonly Value[]): Optional<Name, Value> =>
    Object.fromEntries(names.map((name, index) => [name, values[index]])) as Optional<Name, Value>;
  return { names, tensors, byName };
}

/** `compose`, for an op with tensors that may be left out. */
export function composeWith<Name extends string>(
  where: string,
  required: readonly Tensor[],
  optional: Optional<Name, Tensor>,
  settings: unknown,
  build: (required: Value[], optional: Optional<Name, Value>) => Value,
): Tensor {
  const { names, tensors, byName } = givenOf(where, optional);
  return compose(where, [...required, ...tensors], [names, settings], (values) =>
    build(values, byName(values.slice(required.length))),
  );
}
