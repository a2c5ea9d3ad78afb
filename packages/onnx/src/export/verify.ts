import type { ModelParts } from "@nodegrad/graph/compiler";
import { DTYPES, isFloat } from "@nodegrad/graph/internal";
import { arange, NodegradError, type Tensor, tensor, where, withQuantization } from "@nodegrad/tensor";
import { asOneGraph, runOnnx } from "@nodegrad/tensor/internal";
import type { ExportInput } from "./axes.js";

export type Forward = (inputs: ReadonlyMap<string, Tensor>) => ReadonlyMap<string, Tensor>;

export interface Candidate {
  readonly bytes: Uint8Array;
  /** Those that are inputs for now. */
  readonly weights: ModelParts["weights"];
}

const WHERE = "saveOnnx";
/** Of the largest output. Rounding stays far below this, and a size fixed by mistake far above. */
const TOLERANCE = 1e-3;
const FLOOR = 1e-5;
/** The share of class ids or other whole numbers that rounding may tip over a tie. */
const TIES = 0.01;

/** A model may demand a greatest length, or a multiple of its stride, so several sizes are tried in turn. */
const OTHER_SIZES: readonly ((size: number) => number)[] = [
  (n) => n + 1,
  (n) => n - 1,
  (n) => n * 2,
  (n) => Math.floor(n / 2),
];
const LARGEST_SECOND_BATCH = 3;

/**
 * Runs the file against the model with each dynamic axis at a second size. That catches a size that the model
 * read from `x.shape`, which the trace took for a constant.
 */
export function verifyExport(file: Candidate, inputs: ReadonlyMap<string, ExportInput>, forward: Forward): void {
  const dynamic = new Map(
    [...inputs.values()].flatMap(({ axes, example }) =>
      Array.from(axes, ([axis, label]) => [label, { axis, size: example.shape[axis] }] as const),
    ),
  );
  if (dynamic.size === 0) compare(file, runModel(inputs, forward, "", 0), "at the example's size");
  for (const [label, { axis, size }] of dynamic) {
    const small = axis === 0 && size > LARGEST_SECOND_BATCH ? [LARGEST_SECOND_BATCH] : [];
    const sizes = [...small, ...OTHER_SIZES.map((other) => other(size))].filter((other) => other > 0);
    const { other, run } = firstAccepted(label, sizes, (other) => runModel(inputs, forward, label, other));
    compare(file, run, `with "${label}" at ${other} instead of ${size}`);
  }
}

interface Run {
  readonly feeds: ReadonlyMap<string, Tensor>;
  readonly expected: ReadonlyMap<string, Tensor>;
}

function firstAccepted(
  label: string,
  sizes: readonly number[],
  attempt: (size: number) => Run,
): { other: number; run: Run } {
  let cause: Error | undefined;
  for (const other of sizes) {
    try {
      return { other, run: attempt(other) };
    } catch (error) {
      cause ??= error as Error;
    }
  }
  const problem = `the model itself fails when "${label}" has another size (${cause?.message}) To fix that axis, set it to null in dynamicAxes.`;
  throw new NodegradError("EXPORT_FAILED", WHERE, problem, { cause });
}

/** The examples' own entries are repeated or cut, so that token ids and masks stay valid. */
function runModel(inputs: ReadonlyMap<string, ExportInput>, forward: Forward, label: string, size: number): Run {
  const feeds = new Map<string, Tensor>();
  for (const [name, { example, axes }] of inputs) {
    let resized = example;
    for (const axis of [...axes.keys()].filter((axis) => axes.get(axis) === label)) {
      resized = resized.indexSelect(
        axis,
        tensor(
          Int32Array.from({ length: size }, (_, i) => i % example.shape[axis]),
          { device: "cpu" },
        ),
      );
    }
    feeds.set(name, varied(resized));
  }
  return { feeds, expected: asOneGraph(WHERE, () => forward(feeds)) };
}

/** An example of zeros would hide a wrong factor. */
function varied(x: Tensor): Tensor {
  if (!isFloat(x.dtype) || x.size === 0 || x.notEqual(0).any().item() === 1) return x;
  return arange(x.size, { dtype: "float32", device: x.device }).add(1).sin().abs().reshape(x.shape).cast(x.dtype);
}

function compare(file: Candidate, { feeds, expected }: Run, when: string): void {
  const refuse = (problem: string, options?: ErrorOptions): NodegradError => {
    const advice = "A size from x.shape is fixed in the file; x.dim(axis) follows a dynamic axis. Nothing was written.";
    return new NodegradError("EXPORT_FAILED", WHERE, `${when}, ${problem}. ${advice}`, options);
  };
  let actual: ReadonlyMap<string, Tensor>;
  try {
    actual = runOnnx(WHERE, file.bytes, feeds, expected, file.weights);
  } catch (cause) {
    throw refuse("the file fails, or gives another shape than the model", { cause });
  }
  for (const [name, wanted] of expected) {
    if (!agree(actual.get(name) as Tensor, wanted.copyTo("cpu")))
      throw refuse(`the file's "${name}" differs from the model's`);
  }
}

function agree(actual: Tensor, expected: Tensor): boolean {
  if (expected.size === 0) return true;
  if (expected.quantization) return agree(withQuantization(actual, undefined), withQuantization(expected, undefined));
  if (DTYPES[expected.dtype].part) return agree(partsOf(actual), partsOf(expected));
  if (!isFloat(expected.dtype)) return actual.notEqual(expected).mean().item() <= TIES;
  const magnitude = expected.abs();
  const scale = where(magnitude.less(Number.POSITIVE_INFINITY), magnitude, 0).max().item();
  const close = actual
    .sub(expected)
    .abs()
    .lessEqual(TOLERANCE * scale + FLOOR);
  return (
    close.logicalOr(actual.equal(expected)).logicalOr(actual.isNaN().logicalAnd(expected.isNaN())).all().item() === 1
  );
}

function partsOf(complex: Tensor): Tensor {
  return tensor(complex.data(), { copy: false });
}
