import { countOf, dataKey, input, type normal, type TensorType } from "@nodegrad/graph/internal";
import { Memory } from "@nodegrad/runtime";
import { currentContext } from "./execution/context.js";
import { runProgram } from "./execution/execute.js";
import { allocate, Storage, View } from "./storage.js";

export type Distribution = typeof normal;

/** A draw takes several times its own size while it is computed, so a larger one than this is made in blocks. */
export const BLOCK_ELEMENTS = 2 ** 17;
/** Blocks start at multiples of this. A kernel's vector loop and its remainder may round differently. */
const VECTOR = 16;
const WIDEST_ROW = 2 ** 16;

/** What one draw of the whole would give on the CPU, bit for bit. `name` and `settings` identify the distribution. */
export function drawInBlocks(
  name: string,
  settings: unknown,
  counter: View,
  { shape, dtype }: TensorType,
  distribution: Distribution,
): View {
  const result = allocate(name, { shape, dtype });
  const { device } = result;
  const total = countOf(shape);
  const each = countOf(shape.slice(1));
  // A block is whole rows, which are quicker to hash, or if those are too wide any run of elements.
  const width = each <= WIDEST_ROW ? each : 1;
  const height = VECTOR * Math.ceil(BLOCK_ELEMENTS / width / VECTOR);
  const lines = new Storage({ shape: [total / width, width], dtype }, device, result.array(name));
  const rows = new Int32Array(height);
  const columns = width === each ? Int32Array.from({ length: each }, (_, column) => column) : new Int32Array(height);
  for (let first = 0; first < total / width; first += height) {
    const count = Math.min(height, total / width - first);
    for (let line = 0; line < count; line++) {
      rows[line] = width === each ? first + line : (first + line) / each;
      if (width !== each) columns[line] = (first + line) % each;
    }
    // The runtime broadcasts along a last axis of 1 one element at a time.
    const layouts = [width === 1 ? [count] : [count, 1], [width === each ? each : count]];
    const key = `${name} block ${dataKey([settings, dtype, layouts])}`;
    const program = currentContext().programFor(key, device, { singleOp: true }, () => {
      const inputs = [counter.shape, ...layouts].map((layout) => input({ shape: layout, dtype: "int32" }, undefined));
      return { inputs, outputs: [distribution(inputs[0], [count, width], dtype, [inputs[1], inputs[2]])], writes: [] };
    });
    const places = [rows, columns].map((all, axis) => new Memory(all.subarray(0, countOf(layouts[axis]))));
    runProgram(program, name, {
      inputs: [counter.memory(name), ...places],
      devices: [device],
      into: [new View(lines, first, count)],
    });
  }
  return result;
}
