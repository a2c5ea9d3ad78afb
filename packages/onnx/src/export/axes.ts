import { invalidArgument, isRecord } from "@nodegrad/base/internal";
import { checkAxis, type Shape, symbolicAxis } from "@nodegrad/graph/internal";
import { NodegradError, type Tensor } from "@nodegrad/tensor";

/** For each input, names for its dynamic axes by position: `{ tokens: { 1: "sequence" } }`. Null fixes an axis. */
export type DynamicAxes = Readonly<Record<string, Readonly<Record<number, string | null>>>>;

/** For each input, the name of every axis in an imported model's file. Null is a fixed one. */
export type DeclaredAxes = ReadonlyMap<string, readonly (string | null)[]>;

export interface ExportInput {
  readonly example: Tensor;
  /** The name of each axis that is dynamic. */
  readonly axes: ReadonlyMap<number, string>;
  readonly shape: Shape;
}

const WHERE = "saveOnnx";

/**
 * Axis 0 is dynamic unless `dynamicAxes`, or else `declared`, says otherwise. Inputs whose examples have equally many
 * rows share one batch size.
 */
export function resolveAxes(
  examples: ReadonlyMap<string, Tensor>,
  dynamicAxes: DynamicAxes,
  declared: DeclaredAxes,
): Map<string, ExportInput> {
  if (!isRecord(dynamicAxes)) throw invalidArgument(WHERE, "dynamicAxes", 'like { x: { 1: "length" } }', dynamicAxes);
  const requested = new Map(Object.entries(dynamicAxes));
  for (const name of requested.keys()) {
    if (!examples.has(name))
      throw invalidArgument(
        WHERE,
        "a key of dynamicAxes",
        `one of the inputs (${[...examples.keys()].join(", ")})`,
        name,
      );
  }
  const batchNames = new Map<number, string>();
  const sizes = new Map<string, number>();
  const inputs = new Map<string, ExportInput>();
  for (const [name, example] of examples) {
    const named = new Map([
      ...(declared.get(name) ?? []).entries(),
      ...namedAxes(name, example, requested.get(name) ?? {}),
    ]);
    const rows = example.shape.at(0);
    if (rows !== undefined && named.get(0) !== null) {
      named.set(
        0,
        named.get(0) ?? batchNames.get(rows) ?? (batchNames.size === 0 ? "batch" : `batch${batchNames.size + 1}`),
      );
      if (!batchNames.has(rows)) batchNames.set(rows, named.get(0) as string);
    }
    const axes = new Map([...named].filter((entry): entry is [number, string] => entry[1] !== null));
    const shape = example.shape.map((size, axis) => {
      const label = axes.get(axis);
      if (label === undefined) return size;
      if (size === 0 || (sizes.get(label) ?? size) !== size) {
        const clash = size === 0 ? "An example needs at least 1" : `It is ${sizes.get(label)} elsewhere`;
        throw new NodegradError(
          "SHAPE_MISMATCH",
          WHERE,
          `the axis "${label}" has size ${size} in the input "${name}". ${clash}.`,
        );
      }
      sizes.set(label, size);
      return symbolicAxis({ name: label, example: size });
    });
    inputs.set(name, { example, axes, shape });
  }
  return inputs;
}

function namedAxes(input: string, example: Tensor, labels: DynamicAxes[string]): Map<number, string | null> {
  if (!isRecord(labels)) throw invalidArgument(WHERE, `dynamicAxes.${input}`, 'like { 1: "length" }', labels);
  return new Map(
    Object.entries(labels).map(([axis, label]) => {
      if (label !== null && (typeof label !== "string" || !/^[A-Za-z_]\w*$/.test(label))) {
        throw invalidArgument(WHERE, "the name of an axis", "an identifier, or null for a fixed axis", label);
      }
      return [checkAxis(WHERE, Number(axis), example.shape), label];
    }),
  );
}
