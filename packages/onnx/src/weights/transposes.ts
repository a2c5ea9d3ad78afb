import type { TensorProto } from "onnx-buf";
import type { Network } from "../network.js";
import { isSetApart } from "./declared.js";
import { tablesOf } from "./heads.js";
import { isGenerated } from "./judge.js";
import { isUniform, type Values, valuesOf } from "./values.js";

/** Exporters store the transpose of a tied weight as a copy. This gives each such copy's name, after its weight's. */
export function transposedCopies(network: Network, weights: ReadonlySet<string>): [kept: string, copy: string][] {
  const tables = tablesOf(network, (name) => weights.has(name));
  const matrices = [...weights].flatMap((name) => {
    const proto = network.constants.get(name) as TensorProto;
    const isMatrix = proto.dims.length === 2 && proto.dims.every((size) => size > 1n);
    return isMatrix && !isSetApart(proto) ? { name, values: valuesOf(proto) } : [];
  });
  // Transposing leaves the first and the last element where they are.
  const keyOf = ({ dtype, count, at }: Values, shape: readonly number[]): string =>
    `${[dtype, shape, at(0), at(count - 1)]}`;
  const isOriginal = ({ name }: { readonly name: string }): boolean => tables.has(name) || !isGenerated(name);
  const originals = matrices.filter(isOriginal).sort((a, b) => Number(tables.has(a.name)) - Number(tables.has(b.name)));
  const byKey = new Map(originals.map((one) => [keyOf(one.values, one.values.shape.toReversed()), one]));
  return matrices.flatMap(({ name, values }): [string, string][] => {
    const kept = tables.has(name) ? undefined : byKey.get(keyOf(values, values.shape));
    if (kept === undefined || !(isGenerated(name) || tables.has(kept.name))) return [];
    return !isUniform(values) && isTransposeOf(kept.values, values) ? [[kept.name, name]] : [];
  });
}

function isTransposeOf(a: Values, b: Values): boolean {
  const [rows, columns] = a.shape;
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      if (a.at(row * columns + column) !== b.at(column * rows + row)) return false;
    }
  }
  return true;
}
