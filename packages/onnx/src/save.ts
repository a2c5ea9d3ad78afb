import { checkOptions, filePath, flag, invalidArgument } from "@nodegrad/base/internal";
import { Module } from "@nodegrad/layers";
import { type NamedTensors, NodegradError, Tensor } from "@nodegrad/tensor";
import { checkSynchronous, checkTraceable, deviceOf, toMap } from "@nodegrad/tensor/internal";
import { adaptBatch } from "@nodegrad/transform/internal";
import type { GraphProto, ModelProto } from "onnx-buf";
import { type DeclaredAxes, type DynamicAxes, resolveAxes } from "./export/axes.js";
import { EXAMPLES, type SelfDescribing, selfDescribingIn } from "./export/examples.js";
import { declaredAxes, importsIn, joinedAxes, refuseSources } from "./export/imports.js";
import { patched } from "./export/patch.js";
import { traced } from "./export/traced.js";
import type { Forward } from "./export/verify.js";
import { dataPathOf, goesOutside, storedBytes, writeInside, writeOutside } from "./file/write.js";
import { OnnxModule, partsOf } from "./module.js";
import { inputsIn } from "./signature.js";

export interface SaveOnnxOptions<Input extends string = string> {
  /** An example of each input, under the name that it gets in the file. A model from `loadOnnx` or `loadPretrained` needs none. */
  readonly inputs?: Readonly<Record<Input, Tensor>>;
  /** Axis 0 of each input is dynamic. This names more: `{ tokens: { 1: "sequence" } }`. Null fixes an axis. */
  readonly dynamicAxes?: DynamicAxes;
  /**
   * What to export, if not the model's own `forward`. That is given the inputs in order, or as one object if
   * there are several and it declares one parameter.
   */
  readonly forward?: (inputs: Record<Input, Tensor>) => Tensor | NamedTensors;
  /** Whether the weights go into a second file, the path with "_data" added. Default: only if they near 2 GiB. */
  readonly externalData?: boolean;
  /** Allows replacing a file that the model was loaded from. Default false. */
  readonly overwriteSource?: boolean;
}

const WHERE = "saveOnnx";

/**
 * Writes a model as standard ONNX, in evaluation mode, and atomically.
 *
 * A model from `loadOnnx` is written as its own file with new weights, unless `forward` or `dynamicAxes` is given. Any
 * other is traced, and the file is checked against it at a second size. A single result is then named "output", and an
 * object of results keeps its keys.
 *
 * @example await saveOnnx("model.onnx", model, { inputs: { x: zeros([1, 1, 28, 28]) } });
 */
export async function saveOnnx<Input extends string>(
  path: string | URL,
  model: Module,
  options: SaveOnnxOptions<Input> = {},
): Promise<void> {
  const target = filePath(WHERE, path);
  if (!(model instanceof Module)) throw invalidArgument(WHERE, "the model", "a Module", model);
  checkOptions(WHERE, options, ["inputs", "dynamicAxes", "forward", "externalData", "overwriteSource"]);
  const { externalData } = options;
  flag(WHERE, "externalData", externalData ?? false);
  const guarded = flag(WHERE, "overwriteSource", options.overwriteSource ?? false) ? [] : importsIn(model);
  refuseSources(guarded, [target]);

  const isPatched = model instanceof OnnxModule && options.forward === undefined && options.dynamicAxes === undefined;
  const file = isPatched ? patch(model, options) : trace(model, options);
  if (!goesOutside(storedBytes(file.graph as GraphProto), externalData)) return writeInside(target, file);
  refuseSources(guarded, [dataPathOf(target)]);
  return writeOutside(target, file);
}

function examplesOf(model: Module, inputs: NamedTensors | undefined): ReadonlyMap<string, Tensor> {
  if (inputs === undefined) throw invalidArgument(WHERE, "inputs", "an example of each input, as in { x }", inputs);
  return adaptBatch(WHERE, toMap(WHERE, "inputs", inputs), {}, deviceOf(WHERE, model));
}

function patch<Input extends string>(model: OnnxModule, { inputs }: SaveOnnxOptions<Input>): ModelProto {
  const parts = partsOf(model);
  return patched(parts, inputs && inputsIn(parts.network.inputs, examplesOf(model, inputs)));
}

function trace<Input extends string>(model: Module, options: SaveOnnxOptions<Input>): ModelProto {
  const examples = examplesOf(model, options.inputs ?? (model as SelfDescribing)[EXAMPLES]?.());
  if (examples.has("")) throw invalidArgument(WHERE, "the name of an input", "some text", "");
  const forward = namedForward(options.forward ?? ownForward(model));
  const attempt = (axes: DeclaredAxes): ModelProto =>
    traced(model, resolveAxes(examples, options.dynamicAxes ?? {}, axes), forward);
  const declared = declaredAxes([...importsIn(model), ...selfDescribingIn(model)], examples);
  try {
    return attempt(declared);
  } catch (error) {
    const joined = joinedAxes(declared, examples);
    if (!joined || !(error instanceof NodegradError)) throw error;
    return attempt(joined);
  }
}

type Call = (inputs: Record<string, Tensor>) => unknown;

function ownForward(model: Module): Call {
  const { forward } = model as Module & { forward: (...args: unknown[]) => unknown };
  checkTraceable(WHERE, forward, "the model's forward");
  return (inputs) => {
    const tensors = Object.values(inputs);
    if (tensors.length <= 1 || forward.length !== 1) return forward.apply(model, tensors);
    try {
      return forward.call(model, inputs);
    } catch (cause) {
      if (!(cause instanceof TypeError) && (cause as NodegradError).code !== "INVALID_ARGUMENT") throw cause;
      const problem = `forward declares one required parameter, so it got the inputs as one object, and failed (${(cause as Error).message}). Say how to call it with the forward option.`;
      throw new NodegradError("INVALID_ARGUMENT", WHERE, problem, { cause });
    }
  };
}

function namedForward(call: Call): Forward {
  checkTraceable(WHERE, call, "forward");
  return (inputs) => {
    const result = checkSynchronous(WHERE, call(Object.fromEntries(inputs)));
    const outputs = toMap(
      WHERE,
      "the result of forward",
      result instanceof Tensor ? { output: result } : (result as NamedTensors),
    );
    if (outputs.size === 0) throw new NodegradError("EXPORT_FAILED", WHERE, "forward returned no tensors.");
    const clash = [...outputs.keys()].find((name) => name === "" || inputs.has(name));
    if (clash === undefined) return outputs;
    throw invalidArgument(WHERE, "the name of an output", "some text that names no input", clash);
  };
}
