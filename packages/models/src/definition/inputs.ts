import { invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";
import { formatType, isFloat } from "@nodegrad/graph/internal";
import type { OnnxPort } from "@nodegrad/onnx";
import { ones, Tensor, zeros } from "@nodegrad/tensor";
import { viewOf } from "@nodegrad/tensor/internal";
import type { Tensors } from "./architecture.js";

/** Tensors by name, or the first input alone. */
export type PretrainedInputs = Readonly<Record<string, Tensor | undefined>> | ReadonlyMap<string, Tensor> | Tensor;

const WHERE = "forward";
/** Each has the shape of the ids that it goes with. */
const COMPANIONS: Readonly<Record<string, string>> = {
  attention_mask: "input_ids",
  token_type_ids: "input_ids",
  decoder_attention_mask: "decoder_input_ids",
};

export function tokenPort(name: string): OnnxPort {
  return { name, dtype: "int64", shape: ["batch", name.startsWith("decoder_") ? "decoder_sequence" : "sequence"] };
}

export const TEXT_PORTS: readonly OnnxPort[] = ["input_ids", "attention_mask"].map(tokenPort);

export function imagePort(channels: number, sides: readonly (number | string)[]): OnnxPort {
  return { name: "pixel_values", dtype: "float32", shape: ["batch", channels, ...sides] };
}

/** A name that the model does not know is refused, since a misspelt mask would give a wrong result. */
export function namedInputs(given: PretrainedInputs, ports: readonly OnnxPort[], others: readonly string[]): Tensors {
  const [first] = ports;
  if (given instanceof Tensor) return { [first.name]: given };
  if (!(given instanceof Map) && !isRecord(given))
    throw invalidArgument(WHERE, "the inputs", `like { ${first.name} }`, given);
  const entries = (given instanceof Map ? [...given] : Object.entries(given)).filter(([, x]) => x !== undefined);
  const known = [...ports.map(({ name }) => name), ...others];
  for (const [name, x] of entries) {
    // Many tokenizers give these, whether the model has types or not.
    if (!known.includes(name) && name !== "token_type_ids")
      throw new NodegradError("INVALID_ARGUMENT", WHERE, `unknown input "${name}". It takes ${known.join(", ")}.`);
    if (!(x instanceof Tensor)) throw invalidArgument(WHERE, name, "a Tensor", x);
  }
  const inputs = Object.fromEntries(entries);
  if (!(first.name in inputs)) throw invalidArgument(WHERE, first.name, "a Tensor", undefined);
  return inputs;
}

export function checkInputs(inputs: Tensors, ports: readonly OnnxPort[]): void {
  for (const [name, x] of Object.entries(inputs)) {
    const port = ports.find((each) => each.name === name) ?? (name.endsWith("_ids") ? tokenPort(name) : undefined);
    const [view, owner] = [viewOf(x), inputs[COMPANIONS[name]]];
    const found = `${name} is ${formatType(view)}, but must be`;
    if (name.endsWith("_ids") && isFloat(x.dtype))
      throw new NodegradError("DTYPE_MISMATCH", WHERE, `${found} integers, as from tensor(ids, { dtype: "int64" }).`);
    if (port?.dtype === "float32" && !isFloat(x.dtype))
      throw new NodegradError("DTYPE_MISMATCH", WHERE, `${found} floats.`);
    if (owner && String(view.shape) !== String(viewOf(owner).shape))
      throw new NodegradError(
        "SHAPE_MISMATCH",
        WHERE,
        `${found} of the shape of ${COMPANIONS[name]}, [${viewOf(owner).shape.join(", ")}].`,
      );
    const { shape } = port ?? {};
    if (shape && (shape.length !== view.shape.length || (typeof shape[1] === "number" && x.shape[1] !== shape[1])))
      throw new NodegradError("SHAPE_MISMATCH", WHERE, `${found} [${shape.join(", ")}].`);
    if (shape && view.shape[1] === 0)
      throw new NodegradError("SHAPE_MISMATCH", WHERE, `${found} at least one token long.`);
  }
}

const EXAMPLE_SIZES: Readonly<Record<string, number>> = { batch: 1, sequence: 4, decoder_sequence: 3 };
const EXAMPLE_SIDE = 64;

/** Small inputs that every model takes. */
export function examplesOf(ports: readonly OnnxPort[]): Record<string, Tensor> {
  return Object.fromEntries(
    ports.map(({ name, dtype, shape = [] }) => {
      const sizes = shape.map((size) =>
        typeof size === "number" ? size : (EXAMPLE_SIZES[size ?? ""] ?? EXAMPLE_SIDE),
      );
      return [name, (name.endsWith("mask") ? ones : zeros)(sizes, { dtype, device: "cpu" })];
    }),
  );
}
