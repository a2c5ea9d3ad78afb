import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, link, rename, rm } from "node:fs/promises";
import { basename } from "node:path";
import { create, toBinary } from "@bufbuild/protobuf";
import { NodegradError, writeAtomically } from "@nodegrad/base/internal";
import {
  TensorProto_DataLocation as DataLocation,
  type GraphProto,
  type ModelProto,
  ModelProtoSchema,
  StringStringEntryProtoSchema,
  type TensorProto,
} from "onnx-buf";
import { changed, isConstant } from "./protos.js";
import { declaredBytes, withData } from "./tensors.js";

const WHERE = "saveOnnx";

/** Protocol buffers end at 2 GiB. Some is kept for the graph. */
const MOST_INNER_BYTES = 2 ** 31 - 2 ** 27;
/** Shapes and other small tensors stay inside, where shape inference can read them. */
const LEAST_EXTERNAL_BYTES = 1024;
/** So that a runtime can map large tensors into memory. */
const [ALIGNMENT, LEAST_ALIGNED_BYTES] = [2 ** 16, 2 ** 20];

/** Whether tensors of so many bytes go into a file of their own. `wanted` is the user's choice, if there is one. */
export function goesOutside(bytes: number, wanted: boolean | undefined): boolean {
  if (bytes <= MOST_INNER_BYTES || wanted !== false) return wanted ?? bytes > MOST_INNER_BYTES;
  const problem = `the weights take ${bytes} bytes, and one ONNX file holds 2 GiB. Leave out externalData: false.`;
  throw new NodegradError("TOO_LARGE", WHERE, problem);
}

export function storedBytes({ initializer, node }: GraphProto): number {
  const tensors = initializer.concat(node.filter(isConstant).flatMap(({ attribute }) => attribute[0].t ?? []));
  return tensors.reduce((sum, tensor) => sum + declaredBytes(tensor), 0);
}

/** The name that transformers.js and Optimum look for. */
export function dataPathOf(path: string): string {
  return `${path}_data`;
}

export function writeInside(path: string, model: ModelProto): Promise<void> {
  return writeAtomically(WHERE, path, [toBinary(ModelProtoSchema, model)]);
}

/** Writes the model and its data as two files. At every moment the model at `path` finds its own data, whole. */
export async function writeOutside(path: string, model: ModelProto): Promise<void> {
  const dataPath = dataPathOf(path);
  // An older model may be using the usual name, so the new one takes over under another name first.
  const firstPath = existsSync(dataPath) ? `${dataPath}.${randomUUID()}` : dataPath;
  const first = separated(model, basename(firstPath));
  await writeAtomically(WHERE, firstPath, first.pieces);
  await writeInside(path, first.model).catch(async (error) => {
    await rm(firstPath, { force: true });
    throw error;
  });
  if (firstPath === dataPath) return;
  const second = `${firstPath}.partial`;
  try {
    await link(firstPath, second).catch(() => copyFile(firstPath, second));
    await rename(second, dataPath);
  } catch (cause) {
    await rm(second, { force: true });
    const problem = `the model was written, but its data stays in ${firstPath}: ${(cause as Error).message}.`;
    throw new NodegradError("WRITE_FAILED", WHERE, problem, { cause });
  }
  await writeInside(path, separated(model, basename(dataPath)).model);
  await rm(firstPath, { force: true });
}

function separated(model: ModelProto, location: string): { model: ModelProto; pieces: Uint8Array[] } {
  const pieces: Uint8Array[] = [];
  let end = 0;
  const moveOut = (tensor: TensorProto): TensorProto => {
    const { length } = tensor.rawData;
    if (length < LEAST_EXTERNAL_BYTES) return tensor;
    const unit = length < LEAST_ALIGNED_BYTES ? 64 : ALIGNMENT;
    const offset = Math.ceil(end / unit) * unit;
    pieces.push(new Uint8Array(offset - end), tensor.rawData);
    end = offset + length;
    const externalData = Object.entries({ location, offset, length }).map(([key, value]) =>
      create(StringStringEntryProtoSchema, { key, value: String(value) }),
    );
    return changed(withData(tensor), { dataLocation: DataLocation.EXTERNAL, externalData });
  };
  const graph = model.graph as GraphProto;
  const initializer = graph.initializer.map(moveOut);
  const node = graph.node.map((one) =>
    isConstant(one)
      ? changed(one, { attribute: one.attribute.map((a) => changed(a, { t: a.t && moveOut(a.t) })) })
      : one,
  );
  return { model: changed(model, { graph: changed(graph, { initializer, node }) }), pieces };
}
