import { invalidArgument, isRecord } from "@nodegrad/base/internal";
import { type Device, SelectedRows, Tensor } from "@nodegrad/tensor";
import { mapTree } from "@nodegrad/tensor/internal";
import { transforms } from "./built-in.js";
import { type Conversion, endsOf } from "./registry.js";

/** By the name of a batch's field. */
export type Conversions = Readonly<Record<string, Conversion | undefined>>;

export function checkConversions(where: string, conversions: Conversions): Conversions {
  if (!isRecord(conversions)) throw invalidArgument(where, "convert", 'like { x: { dtype: "float32" } }', conversions);
  for (const [name, conversion] of Object.entries(conversions)) {
    endsOf(`${where}: convert.${name}`, { dtype: "float32", device: "cpu" }, conversion ?? {});
  }
  return { ...conversions };
}

/** Gives the named fields their form, and brings every tensor to a device unless its conversion names another. */
export function adaptBatch<Batch>(
  where: string,
  batch: Batch,
  conversions: Conversions,
  device: Device | undefined,
): Batch {
  const move = (tree: unknown): unknown =>
    mapTree(tree, (x) => (x instanceof Tensor ? transforms.convert(x, { device }) : x));
  const names = Object.keys(conversions);
  if (names.length === 0) return move(batch) as Batch;
  const fields: Record<string, unknown> = isRecord(batch) ? batch : {};
  for (const name of names) {
    if (fields[name] instanceof Tensor || fields[name] instanceof SelectedRows) continue;
    throw invalidArgument(where, `the batch's "${name}", which convert names,`, "a Tensor", fields[name]);
  }
  const adapted = Object.entries(fields).map(([name, field]) => [
    name,
    names.includes(name) ? transforms.convert(field as Tensor, { device, ...conversions[name] }) : move(field),
  ]);
  return Object.fromEntries(adapted) as Batch;
}
