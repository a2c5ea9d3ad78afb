import { isRecord, NodegradError } from "@nodegrad/base/internal";
import { dataKey } from "@nodegrad/graph/internal";
import { SelectedRows } from "../selected-rows.js";
import { Tensor } from "../tensor.js";

/** Deeper than any real batch or result, and shallow enough to report a cycle before the stack overflows. */
const DEEPEST = 64;

/** `SelectedRows` whose tensors were replaced by something else. Mapping those back to tensors restores it. */
class RowParts {
  readonly rows: unknown;
  readonly height: number;
  readonly value: unknown;

  constructor(rows: unknown, height: number, value: unknown) {
    this.rows = rows;
    this.height = height;
    this.value = value;
  }
}

function isRows(tree: unknown): tree is RowParts {
  return tree instanceof SelectedRows || tree instanceof RowParts;
}

/** The usual leaves, which every call meets. */
function isLeaf(tree: unknown): boolean {
  return typeof tree !== "object" || tree instanceof Tensor;
}

/** Copies nested arrays, maps, plain objects and sparse rows, with `replace` applied to everything else. */
export function mapTree(tree: unknown, replace: (leaf: unknown) => unknown, depth = 0): unknown {
  if (isLeaf(tree)) return replace(tree);
  const map = (item: unknown): unknown => mapTree(item, replace, checkDepth(depth));
  if (Array.isArray(tree)) return tree.map(map);
  if (tree instanceof Map) return new Map(Array.from(tree, ([key, item]) => [key, map(item)]));
  if (isRecord(tree)) {
    const copy = { ...tree };
    for (const key of Object.keys(copy)) copy[key] = map(copy[key]);
    return copy;
  }
  if (!isRows(tree)) return replace(tree);
  const [rows, height, value] = [replace(tree.rows), tree.height, replace(tree.value)];
  const whole = rows instanceof Tensor && value instanceof Tensor;
  return whole ? new SelectedRows({ rows, height, value }) : new RowParts(rows, height, value);
}

/** Text that is equal for trees of the same structure and leaf keys. It meets leaves in `mapTree`'s order. */
export function treeKey(tree: unknown, leafKey: (leaf: unknown) => string, depth = 0): string {
  if (isLeaf(tree)) return leafKey(tree);
  const keyOf = (item: unknown): string => treeKey(item, leafKey, checkDepth(depth));
  if (Array.isArray(tree)) return `[${tree.map(keyOf)}]`;
  if (tree instanceof Map) return `Map{${Array.from(tree, ([key, item]) => `${identityKey(key)}:${keyOf(item)}`)}}`;
  if (isRecord(tree)) return `{${Object.keys(tree).map((key) => `${dataKey(key)}:${keyOf(tree[key])}`)}}`;
  return isRows(tree) ? `Rows(${leafKey(tree.rows)},${tree.height},${leafKey(tree.value)})` : leafKey(tree);
}

const identities = new WeakMap<object, number>();
let nextIdentity = 0;

/** Primitives are told apart by value, objects and functions by identity. */
export function identityKey(value: unknown): string {
  if (typeof value !== "function" && (typeof value !== "object" || value === null)) return dataKey(value);
  if (!identities.has(value)) identities.set(value, nextIdentity++);
  return `#${identities.get(value)}`;
}

function checkDepth(depth: number): number {
  if (depth < DEEPEST) return depth + 1;
  const problem = `an argument or result is nested more than ${DEEPEST} deep, or contains itself.`;
  throw new NodegradError("INVALID_ARGUMENT", "compile", problem);
}
