import { checkOptions, invalidArgument } from "@nodegrad/base/internal";
import { arrayOver, byteLengthOf, countOf, formatQuantization, MAX_TENSOR_BYTES } from "@nodegrad/graph/internal";
import {
  type CreationOptions,
  compile,
  type QuantizationLike,
  type Tensor,
  withQuantization,
  zeros,
} from "@nodegrad/tensor";
import { activeTrace, untraced, viewOf } from "@nodegrad/tensor/internal";
import { type DepthConcatOptions, depthConcat } from "./depth-concat.js";

export interface DepthConcatPlanOptions extends DepthConcatOptions, CreationOptions {
  /** Of all the inputs, or of each. `dtype` must then be that of the integers. */
  readonly quantization?: QuantizationLike | readonly QuantizationLike[];
}

/**
 * `depthConcat`, configured once and run many times. It checks the shapes, and allocates its inputs and its output,
 * which then keep their shapes and their addresses. Fill the inputs, through `data()` or `assign`, and run it.
 *
 * @example
 * const plan = new DepthConcatPlan([[1, 4, 7, 7], [1, 6, 7, 7]]);
 * plan.inputs[0].data().fill(1);
 * plan.run(); // plan.output
 */
export class DepthConcatPlan {
  readonly inputs: readonly Tensor[];
  readonly output: Tensor;
  readonly #run: () => void;

  constructor(shapes: readonly (readonly number[])[], options: DepthConcatPlanOptions = {}) {
    const where = "DepthConcatPlan";
    if (!Array.isArray(shapes)) throw invalidArgument(where, "the shapes", "an array of shapes", shapes);
    checkOptions(where, options, ["layout", "output", "dtype", "device", "quantization"]);
    const { dtype, device, quantization, ...settings } = options;
    const each: readonly (QuantizationLike | undefined)[] = Array.isArray(quantization)
      ? quantization
      : shapes.map(() => quantization);
    if (each.length !== shapes.length)
      throw invalidArgument(where, "quantization", `one, or a list of ${shapes.length}`, quantization);
    const allocate = (shape: readonly number[], index: number): Tensor =>
      withQuantization(zeros(shape, { dtype, device }), each[index]);
    this.inputs = Object.freeze(untraced(() => shapes.map(allocate)));
    this.output = untraced(() => depthConcat(this.inputs, settings));
    if (this.output.device.kind === "cpu") alignTogether([...this.inputs, this.output]);
    const compiled = compile(() => void this.output.assign(depthConcat(this.inputs, settings)));
    const copy = plainCopies(this.inputs, this.output, settings.layout === "nhwc" ? -1 : -3);
    this.#run = () => (copy && !activeTrace() ? copy() : compiled());
    Object.freeze(this);
  }

  /** Overwrites the output, and returns it. On the CPU it allocates nothing. */
  run(): Tensor {
    this.#run();
    return this.output;
  }
}

const CACHE_LINE = 64;

/** On AMD's Zen, a copy is ten times slower if its target lies 1 to 31 bytes after its source, modulo 4096. */
function alignTogether(tensors: readonly Tensor[]): void {
  const spans = tensors.map((x) => Math.ceil(byteLengthOf(x) / CACHE_LINE) * CACHE_LINE);
  const total = spans.reduce((sum, span) => sum + span);
  if (total > MAX_TENSOR_BYTES) return;
  const buffer = new ArrayBuffer(total);
  let offset = 0;
  for (const [index, x] of tensors.entries()) {
    const bytes = new Uint8Array(buffer, offset, byteLengthOf(x));
    bytes.set(viewOf(x).memory("DepthConcatPlan").bytes);
    viewOf(x).storage.array = arrayOver(bytes, x.dtype);
    offset += spans[index];
  }
}

const MOST_COPIES = 1024;

/**
 * With equal planes on the CPU, a run is one copy for each input and sample. That saves the microseconds of entering
 * the runtime, whose Concat is also three times slower on single bytes.
 */
function plainCopies(inputs: readonly Tensor[], output: Tensor, axis: number): (() => void) | undefined {
  const samples = countOf(output.shape.slice(0, axis));
  const isAlike = (input: Tensor): boolean =>
    formatQuantization(input.quantization) === formatQuantization(output.quantization);
  const isPadded = inputs.reduce((sum, { size }) => sum + size, 0) < output.size;
  if (output.device.kind !== "cpu" || isPadded || !inputs.every(isAlike) || samples * inputs.length > MOST_COPIES)
    return undefined;
  const [target, ...sources] = [output, ...inputs].map((x) => viewOf(x).memory("DepthConcatPlan").bytes);
  const runs = Array.from({ length: samples }, (_, sample) =>
    sources.map((bytes) => bytes.subarray((sample * bytes.length) / samples, ((sample + 1) * bytes.length) / samples)),
  ).flat();
  return () => {
    let offset = 0;
    for (const run of runs) {
      target.set(run, offset);
      offset += run.length;
    }
  };
}
