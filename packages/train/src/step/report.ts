import { ops, type Value } from "@nodegrad/graph/internal";
import type { Tensor } from "@nodegrad/tensor";
import { compose } from "@nodegrad/tensor/internal";
import type { Sum, Tally } from "../summary.js";
import { type Formula, Formulas } from "./formula.js";

/** The loss and the metrics. */
export type Scalars<T> = Record<string, T>;

/** All that JavaScript reads of a batch, in one vector, since each output of a graph has a cost. */
export interface Report {
  /** Each scalar, followed by its terms. */
  readonly numbers: Tensor;
  /** A `Layout`, as JSON, which the results of two traces can be compared by. */
  readonly layout: string;
}

type Layout = [name: string, terms: number, formula?: Formula][];

/** `last` follows the others in the vector. */
export function reportOn(scalars: Scalars<Tensor>, last?: Tensor): Report {
  const [names, tensors] = [Object.keys(scalars), [...Object.values(scalars), ...(last ? [last] : [])]];
  const device = tensors.find((tensor) => tensor.device.kind !== "cpu")?.device ?? tensors[0].device;
  const isWide = tensors.some(({ dtype }) => dtype === "float64" || (device.kind === "cpu" && dtype.startsWith("int")));
  const layout: Layout = [];
  const pack = (values: Value[]): Value => {
    const formulas = new Formulas(values.slice(0, names.length));
    const parts = values.flatMap((value, index) => {
      if (index === names.length) return [value];
      const { formula, terms = [] } = formulas.of(value) ?? {};
      layout.push(formula === undefined ? [names[index], 0] : [names[index], terms.length, formula]);
      return [value, ...terms];
    });
    return ops.concat(
      parts.map((part) => ops.reshape(ops.cast(part, isWide ? "float64" : "float32"), [1])),
      0,
    );
  };
  const numbers = compose("report", tensors, undefined, pack, { device, exact: true }).copyTo("cpu");
  return { numbers, layout: JSON.stringify(layout) };
}

export interface Reading {
  readonly values: Scalars<number>;
  readonly tally: Tally;
  readonly last: number;
}

let parsed: { readonly text: string; readonly layout: Layout } = { text: "", layout: [] };

export function read({ numbers, layout }: Report, samples: number): Reading {
  if (parsed.text !== layout) parsed = { text: layout, layout: JSON.parse(layout) };
  const all = numbers.data() as Float32Array | Float64Array;
  const values: Scalars<number> = {};
  let at = 0;
  const sums = parsed.layout.map(([name, count, formula]): Sum => {
    values[name] = all[at++];
    if (formula === undefined) return [name, values[name] * samples, samples];
    const totals = Array.from({ length: count }, () => all[at++]);
    return [name, values[name] * samples, samples, { formula, totals, weighted: totals.map((term) => term * samples) }];
  });
  // The mean of no samples is NaN, which a weight of 0 would not cancel.
  return { values, tally: { sums: samples > 0 ? sums : [], samples }, last: all[all.length - 1] };
}
