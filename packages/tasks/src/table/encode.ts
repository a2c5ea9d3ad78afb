import { NodegradError, type Tensor, tensor } from "@nodegrad/tensor";
import { counted, quoted } from "../run/words.js";
import { finderOf, UNKNOWN } from "./categories.js";
import type { CellReader } from "./cells/reader.js";
import { isAbsent } from "./cells/readings.js";
import { type Feature, widthOf } from "./features.js";
import { isFarFromTraining, scaled } from "./scaling.js";
import { type Column, cellError, checkFlat, findColumn, type Table } from "./table.js";

/** In standard deviations. Far beyond it, float32 could overflow inside a model whose inputs are not clipped. */
const FARTHEST = 1e12;
const NEVER_MISSING = "a missing value, unlike any training row,";

/** Hears of cells unlike any in training. A warning that is stored in a run must not show them. */
export interface Listener {
  warn(message: string): void;
  readonly showsCells: boolean;
}

/**
 * The one way from cells to the model's input, for training and prediction alike. A category is kept as one number,
 * and is spread over its inputs only in a batch.
 */
export class EncodedRows {
  /** [rows, slots] */
  readonly data: Float32Array;
  /** The model's inputs for each row. */
  readonly width: number;
  readonly #features: readonly Feature[];
  readonly #sizes: readonly number[];
  readonly #slots: number;
  #filled = 0;

  constructor(features: readonly Feature[], rows: number) {
    this.#features = features;
    this.#sizes = features.map((feature) => (feature.kind === "category" ? 1 : widthOf(feature)));
    this.#slots = this.#sizes.reduce((total, size) => total + size, 0);
    this.width = features.reduce((total, feature) => total + widthOf(feature), 0);
    this.data = new Float32Array(rows * this.#slots);
  }

  /** Adds some rows of a table. */
  append(reader: CellReader, rows: Int32Array, listener?: Listener): this {
    const [{ table }, { data }, slots] = [reader, this, this.#slots];
    const used = new Set<Column>();
    let start = this.#filled * slots;
    for (const [index, feature] of this.#features.entries()) {
      const column = findColumn(table, feature.name);
      if (used.has(column)) {
        const problem = `its column ${quoted(column.name)} stands for two that the model tells apart by case or spacing. Give both.`;
        throw new NodegradError("BAD_FILE", table.source, problem);
      }
      used.add(column);
      checkFlat(table, column);
      const tell = tellerOf(table, column, listener);
      if (feature.kind === "category") {
        const find = finderOf(feature.categories);
        for (let place = 0; place < rows.length; place++) data[start + place * slots] = find(column.at(rows[place]));
        const unknown = listener
          ? rows.filter((_, place) => data[start + place * slots] === UNKNOWN)
          : new Int32Array(0);
        const isBlank = (row: number): boolean => isAbsent(column.at(row));
        const effect = "It counts as an average one.";
        tell(
          unknown.filter((row) => !isBlank(row)),
          "a category that the model does not know",
          effect,
        );
        tell(unknown.filter(isBlank), NEVER_MISSING, effect);
      } else {
        const values = reader.values(column, feature.kind, feature);
        if (listener) {
          reader.checkUnit(column, feature.kind, feature.unit, listener.warn);
          const effect = feature.bulk ? "It counts as a less extreme one." : "The prediction may be far off.";
          tell(
            rows.filter((row) => isFarFromTraining(values[row], feature)),
            "a value far from any in training",
            effect,
          );
          if (!feature.flagsMissing)
            tell(
              rows.filter((row) => Number.isNaN(values[row])),
              NEVER_MISSING,
              "It counts as the mean.",
            );
        }
        const periods = feature.kind === "date" ? feature.periods : [];
        const times = feature.kind === "date" && feature.isLocal ? reader.localTimes(column, values) : values;
        for (let place = 0; place < rows.length; place++) {
          const value = values[rows[place]];
          let at = start + place * slots;
          if (Number.isNaN(value)) {
            if (feature.flagsMissing) data[at + this.#sizes[index] - 1] = 1;
            continue;
          }
          data[at] = scaled(value, feature);
          if (Math.abs(data[at]) > FARTHEST)
            throw cellError(table, column, rows[place], "is too far from every value in training.");
          for (const period of periods) {
            data[++at] = Math.sin((2 * Math.PI * times[rows[place]]) / period);
            data[++at] = Math.cos((2 * Math.PI * times[rows[place]]) / period);
          }
        }
      }
      start += this.#sizes[index];
    }
    this.#filled += rows.length;
    return this;
  }

  /** [size, width] on the CPU. Rows beyond those asked for are zero. */
  batch(rows: Int32Array, size = rows.length): Tensor {
    const [{ data, width }, features, sizes] = [this, this.#features, this.#sizes];
    const inputs = new Float32Array(size * width);
    let to = 0;
    for (const row of rows) {
      let from = row * this.#slots;
      for (let index = 0; index < features.length; index++) {
        const feature = features[index];
        if (feature.kind === "category") {
          const id = data[from++];
          if (id === UNKNOWN) inputs.set(feature.shares, to);
          else inputs[to + id] = 1;
          to += feature.categories.length;
        } else for (let left = sizes[index]; left > 0; left--) inputs[to++] = data[from++];
      }
    }
    return tensor(inputs, { shape: [size, width], device: "cpu", copy: false });
  }
}

function tellerOf(table: Table, column: Column, listener: Listener | undefined) {
  return (rows: Int32Array, what: string, effect: string): void => {
    if (!listener || rows.length === 0) return;
    const first = `${listener.showsCells ? `${quoted(column.at(rows[0]))} in ` : ""}row ${table.rowNumbers[rows[0]]}`;
    const where = `${counted(rows.length, "row")} of ${table.source}, such as ${first}`;
    listener.warn(`Column ${quoted(column.name)} has ${what} in ${where}. ${effect}`);
  };
}
