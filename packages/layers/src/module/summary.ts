import { formatType } from "@nodegrad/graph/internal";
import { Tensor } from "@nodegrad/tensor";
import { isFrozen, isParameter, viewOf } from "@nodegrad/tensor/internal";
import { contentsOf, entriesOf, moduleObjects } from "./fields.js";
import { keptInEval } from "./modes.js";
import { slicesAmong } from "./slices.js";

/** A line of the table: a module or a tensor. */
interface Item {
  readonly name: string;
  readonly type: string;
  /** The elements of the parameters that are first met here. */
  readonly count: number;
  readonly notes: readonly string[];
  readonly children: readonly Item[];
}

const formatCount = (count: number): string => count.toLocaleString("en-US");
const joined = (path: string, key: unknown): string => (path === "" || key === "" ? path + key : `${path}.${key}`);
const totalOf = (counts: readonly number[]): number => counts.reduce((a, b) => a + b, 0);

/** A table of the tree of modules and tensors, and a line of totals. */
export function summarize(root: object): string {
  const rows = rowsOf(treeOf(root), "", "");
  const widths = [0, 1, 2].map((column) => rows.reduce((most, row) => Math.max(most, row[column].length), 0));
  const lines = rows.map(([name, type, count, notes]) =>
    [name.padEnd(widths[0]), type.padEnd(widths[1]), count.padStart(widths[2]), notes].join("  ").trimEnd(),
  );
  const parameters = [...contentsOf(root).tensors.values()].filter(isParameter);
  const [all, frozen] = [parameters, parameters.filter(isFrozen)].map((some) => totalOf(some.map(({ size }) => size)));
  const totals = `Parameters: ${formatCount(all)} (${formatCount(all - frozen)} trainable, ${formatCount(frozen)} frozen)`;
  return [...lines, totals].join("\n");
}

function rowsOf({ name, type, count, notes, children }: Item, branch: string, indent: string): string[][] {
  const below = children.flatMap((child, index) => {
    const isLast = index === children.length - 1;
    return rowsOf(child, indent + (isLast ? "└─ " : "├─ "), indent + (isLast ? "   " : "│  "));
  });
  return [[branch + name, type, count > 0 ? formatCount(count) : "", notes.join(", ")], ...below];
}

function treeOf(root: object): Item {
  const { tensors } = contentsOf(root);
  const slices = slicesAmong(tensors.values());
  const tensorPaths = new Map(Array.from(tensors, ([path, tensor]) => [tensor, path]));
  const firstPaths = new Map<object, string>();

  const roleOf = (tensor: Tensor): string[] => {
    const owner = slices.get(tensor);
    if (owner) return [`slice of ${tensorPaths.get(owner)}`];
    return isParameter(tensor) ? (isFrozen(tensor) ? ["frozen"] : []) : ["buffer"];
  };
  /** An array, a map or a plain object has no line of its own, and becomes part of its items' names. */
  const itemsOf = (value: unknown, name: string, path: string, outerMode: string): Item[] => {
    if (typeof value !== "object" || value === null || (value instanceof Tensor && viewOf(value).isTraced)) return [];
    const own = moduleObjects.get(value);
    const type = value instanceof Tensor ? formatType(value) : (own?.constructor.name ?? "");
    const first = firstPaths.get(value);
    if (first !== undefined) {
      if (!own && contentsOf(value).tensors.size === 0) return [];
      return [{ name, type, count: 0, notes: [`shared with ${first || "the model"}`], children: [] }];
    }
    firstPaths.set(value, path);
    if (value instanceof Tensor) {
      const notes = [...roleOf(value), ...(value.device.kind === "cpu" ? [] : [`on ${value.device}`])];
      return [{ name, type, count: isParameter(value) ? value.size : 0, notes, children: [] }];
    }
    const mode = own ? modeOf(own) : outerMode;
    const children = Array.from(entriesOf(value)).flatMap(([key, item]) =>
      itemsOf(item, own ? `${key}` : joined(name, key), joined(path, key), mode),
    );
    if (!own) return children;
    return [
      {
        name,
        type,
        count: totalOf(children.map(({ count }) => count)),
        notes: mode === outerMode ? [] : [mode],
        children,
      },
    ];
  };
  const [tree] = itemsOf(root, "", "", "training");
  return { ...tree, name: tree.type, type: "" };
}

function modeOf(module: Record<string, unknown>): string {
  if (keptInEval.has(module)) return "kept in eval";
  return module.training ? "training" : "eval";
}
