import { quotedList } from "../../run/words.js";
import { type Cell, checkSize, type Table, tidy } from "../table.js";
import { type Header, isBlank } from "./header.js";
import type { Request } from "./request.js";
import { withoutUnitsRow } from "./units-row.js";

interface Store<Item> {
  push(cell: Item | ""): unknown;
  at(row: number): Cell | undefined;
}

function isSameName(cell: string, name: string): boolean {
  return cell.length >= name.length && tidy(cell).toLowerCase() === name.toLowerCase();
}

/** Gathers the rows below a header, for delimited text and sheets alike. */
export class Grid<Item extends Cell> {
  /** Up to the last column that has one. */
  readonly names: readonly string[];
  readonly #source: string;
  readonly #request: Request;
  readonly #stores: readonly Store<Item>[];
  readonly #rowNumbers: number[] = [];

  constructor(source: string, cells: readonly Item[], header: Header, request: Request, store: () => Store<Item>) {
    checkSize(source, 0, cells.length);
    const names = cells.map((cell) => tidy(String(cell)));
    this.names = names.slice(0, names.findLastIndex((name) => name !== "") + 1);
    this.#source = source;
    this.#request = request;
    this.#stores = this.names.map(store);
    if (header.isBelowRows)
      request.warn(
        `Row ${header.rowsAbove + 1} of ${source} is taken as the header: ${quotedList(this.names, 6)}. What is above it is left out, though it looks like rows of the table.`,
      );
  }

  /** Passes over a repeat of the header, and over an empty row unless those are kept. */
  add(rowNumber: number, cells: readonly Item[]): void {
    if (cells.every(isBlank) ? !this.#request.keepsEmptyRows : this.#repeatsHeader(cells)) return;
    for (let index = 0; index < this.#stores.length; index++) this.#stores[index].push(cells[index] ?? "");
    checkSize(this.#source, this.#rowNumbers.push(rowNumber), this.#stores.length);
  }

  table(delimiter: string): Table {
    const columns = this.#stores.map((store, index) => ({
      name: this.names[index] || `column ${index + 1}`,
      at: (row: number) => store.at(row) ?? "",
      isIndex: index === 0 && this.names[0] === "",
    }));
    const table = { source: this.#source, columns, rowNumbers: this.#rowNumbers, delimiter };
    return withoutUnitsRow(table, this.#request.warn);
  }

  /** In a single column, the header's name is a text like any other. */
  #repeatsHeader(cells: readonly Item[]): boolean {
    return this.names.length > 1 && this.names.every((name, index) => isSameName(String(cells[index]), name));
  }
}
