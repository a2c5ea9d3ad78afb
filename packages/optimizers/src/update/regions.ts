import {
  checkedIndices,
  firstOccurrence,
  requireIntegers,
  scatterAddRows,
  selectOp,
  type Value,
  writeRows,
} from "@nodegrad/graph/internal";
import { type SelectedRows, type Tensor, where } from "@nodegrad/tensor";
import { compose } from "@nodegrad/tensor/internal";
import { placeOf } from "./coefficient.js";

/** The part of a parameter, and of its state, that an update works on. */
export interface Region {
  /** Whether it is only the rows that a gradient lists. */
  readonly isSparse: boolean;
  read(stored: Tensor): Tensor;
  write(stored: Tensor, value: Tensor): void;
}

export const WHOLE: Region = {
  isSparse: false,
  read: (stored) => stored,
  write: (stored, value) => stored.assign(value),
};

/** The rows where a vector is above 0. The others are computed too, and thrown away. */
export function markedRows(marks: Tensor): Region {
  return {
    isSparse: true,
    read: (stored) => stored,
    write: (stored, value) => {
      const marked = marks.reshape(stored.shape.map((size, axis) => (axis === 0 ? size : 1))).greater(0);
      stored.assign(where(marked, value, stored));
    },
  };
}

/**
 * The rows that a gradient lists, and their totals. Shapes cannot depend on the data, so a repeated row keeps all
 * its positions: the first gets the total and the others 0, and each writes back what the first computed.
 */
export function listedRows(at: string, { rows, height, value }: SelectedRows): { region: Region; totals: Tensor } {
  const op = (name: string, tensors: Tensor[], build: (values: Value[]) => Value): Tensor =>
    compose(name, tensors, height, build, { device: value.device, exact: true });
  const problem = `row {value} at position {position} is outside the height of ${height}.`;
  const safe = op("checkRows", [rows], ([x]) => checkedIndices(at, requireIntegers(at, "rows", x), height, problem));
  const first = op("firstOccurrence", [safe], ([x]) => firstOccurrence(x, height));
  const totals = op("mergeRows", [first, value.cast(placeOf(value).dtype)], ([places, terms]) =>
    scatterAddRows(at, rows.dim(0), places, terms),
  );
  const region: Region = {
    isSparse: true,
    read: (stored) => op("readRows", [stored, safe], (inputs) => selectOp(inputs, 0)),
    write: (stored, next) =>
      stored.assign(
        op("writeRows", [stored, safe, next, first], ([table, ids, values, places]) =>
          writeRows(table, ids, selectOp([values, places], 0)),
        ),
      ),
  };
  return { region, totals };
}
