// A node that calls a kernel of @nodegrad/kernels. Each kernel's C file says which words and tensors it takes.
import { defineOp, type OpFunction, resultsOf, type Value } from "../../ir/value.js";
import type { Dialect, Lowering } from "../../onnx/dialect.js";
import { type Dim, sameDim } from "../../types/dim.js";
import type { Shape, TensorType } from "../../types/shape.js";
import { forEachOp, type Pass, patterns } from "../passes/patterns.js";
import { type Need, viewOf } from "./views.js";

/** In the order of KERNELS in c/core/call.c. */
const KERNELS = [
  "elementwise",
  "randomKeys",
  "total",
  "moments",
  "product",
  "convolution",
  "convolutionInputGradient",
  "convolutionWeightGradient",
  "pool",
  "poolBackward",
  "rowNorm",
  "rowNormBackward",
  "attention",
  "attentionBackward",
  "crossEntropy",
  "crossEntropyBackward",
  "scatterRows",
  "recurrence",
  "recurrenceBackward",
  "linearCrossEntropy",
  "linearCrossEntropyWeightGradient",
  "cachedAttention",
] as const;

export type KernelName = (typeof KERNELS)[number];

/** The most axes that a kernel takes. */
export const MOST_RANK = 8;

/** An input that is read where it lies, which `foldViews` turns into an offset and strides. */
interface ViewWord {
  readonly input: number;
  readonly need: Need;
}

export interface KernelCall {
  readonly words: readonly (Dim | ViewWord)[];
  readonly results: readonly TensorType[];
}

const opName = (kernel: KernelName): string => `${kernel}Kernel`;

export const KERNEL_OPS = Object.fromEntries(
  KERNELS.map((kernel) => [kernel, defineOp<KernelCall>({ name: opName(kernel), infer: (_, { results }) => results })]),
) as Readonly<Record<KernelName, OpFunction<KernelCall>>>;

const NAMES = new Set(KERNELS.map(opName));
const MULTIPLYING = new Set(
  KERNELS.filter((kernel) => /^(product|convolution|attention|recurrence|linear|cached)/.test(kernel)).map(opName),
);

export function isKernel({ op }: Value): boolean {
  return NAMES.has(op.name);
}

export function multiplies({ op }: Value): boolean {
  return MULTIPLYING.has(op.name);
}

export function floatBits(value: number): number {
  return new Uint32Array(Float32Array.of(value).buffer)[0];
}

export function floats(shape: Shape): TensorType {
  return { shape, dtype: "float32" };
}

/** Collects a call's words and inputs, in the order in which the kernel takes them. */
export class Call {
  readonly #words: (Dim | ViewWord)[] = [];
  readonly #inputs: Value[] = [];

  /** The call of a kernel's node, less its last word. */
  static reopened({ inputs, attributes }: Value): Call {
    return new Call().sizes(...((attributes as KernelCall).words.slice(0, -1) as Dim[])).inputs(...inputs);
  }

  sizes(...sizes: readonly Dim[]): this {
    this.#words.push(...sizes);
    return this;
  }

  flags(...flags: readonly boolean[]): this {
    return this.sizes(...flags.map(Number));
  }

  number(value: number): this {
    return this.sizes(floatBits(value));
  }

  shape(shape: Shape): this {
    return this.sizes(shape.length, ...shape);
  }

  inputs(...inputs: readonly Value[]): this {
    this.#inputs.push(...inputs);
    return this;
  }

  optional(input: Value | undefined): this {
    return input ? this.flags(true).inputs(input) : this.flags(false);
  }

  view(input: Value, need: Need): this {
    this.#words.push({ input: this.#inputs.length, need });
    return this.inputs(input);
  }

  optionalView(input: Value | undefined, need: Need): this {
    return input ? this.flags(true).view(input, need) : this.flags(false);
  }

  run(kernel: KernelName, results: readonly TensorType[]): Value[] {
    return resultsOf(KERNEL_OPS[kernel](this.#inputs, { words: this.#words, results }));
  }
}

function isView(word: Dim | ViewWord): word is ViewWord {
  return typeof word === "object" && "need" in word;
}

/** Lets kernels read through the transposes, slices and broadcasts before them. */
export const foldViews: Pass = patterns(
  forEachOp([...NAMES], (node) => {
    const { words, results } = node.attributes as KernelCall;
    if (!words.some(isView)) return undefined;
    const inputs = [...node.inputs];
    const folded = words.flatMap((word) => {
      if (!isView(word)) return [word];
      const { base, offset, strides } = viewOf(inputs[word.input], word.need);
      inputs[word.input] = base;
      return [offset, ...strides];
    });
    return KERNEL_OPS[KERNELS.find((kernel) => KERNEL_OPS[kernel].matches(node)) as KernelName](inputs, {
      words: folded,
      results,
    });
  }),
);

/** As c/host/runtime.c describes. */
export function kernelLowerings(threads: number): NonNullable<Dialect["lowerings"]> {
  const lowering =
    (number: number): Lowering =>
    (onnx, { inputs, attributes }) => {
      const { words, results } = attributes as KernelCall;
      const all = [
        number,
        threads,
        results.length,
        ...results.flatMap(({ shape }) => [shape.length, ...shape]),
        ...(words as Dim[]),
      ];
      const symbolic: Dim[] = [];
      const encoded = all.map((word) => {
        if (typeof word === "number") return word;
        return -(symbolic.findIndex((known) => sameDim(known, word)) + 1 || symbolic.push(word));
      });
      return onnx.customNode("nodegrad", "Kernel", [onnx.sizes(symbolic), ...inputs], results, { words: encoded });
    };
  return Object.fromEntries(KERNELS.map((kernel, number) => [opName(kernel), lowering(number)]));
}
