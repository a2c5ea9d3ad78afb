import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { create, toBinary } from "@bufbuild/protobuf";
import {
  type Contents,
  cannotWrite,
  duplicateFile,
  flush,
  heldFor,
  inOrder,
  NodegradError,
  realPathOf,
  remove,
  replaceFile,
  writeAtomically,
} from "@nodegrad/base/internal";
import { whileLocked } from "@nodegrad/device/internal";
import {
  TensorProto_DataLocation as DataLocation,
  type GraphProto,
  type ModelProto,
  ModelProtoSchema,
  StringStringEntryProtoSchema,
  type TensorProto,
} from "onnx-buf";
import { piecesOf } from "./pieces.js";
import { changed, isConstant } from "./protos.js";
import { declaredBytes, withData } from "./tensors.js";

const WHERE = "saveOnnx";

/** Protocol buffers end at 2 GiB. Some is kept for the graph. */
const MOST_INNER_BYTES = 2 ** 31 - 2 ** 27;
/** Shapes and other small tensors stay inside, where shape inference can read them. */
const LEAST_EXTERNAL_BYTES = 1024;
/** So that a runtime can map large tensors into memory. */
const [ALIGNMENT, LEAST_ALIGNED_BYTES] = [2 ** 16, 2 ** 20];

/** What ends the name that data has while it takes over. */
const INTERIM = /\.[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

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

/** The name that transformers.js and Optimum look for, beside the file that a link leads to. */
export function dataPathOf(path: string): string {
  return `${realPathOf(path)}_data`;
}

export function writeInside(path: string, model: ModelProto): Promise<void> {
  return writeAtomically(WHERE, path, heldFor(WHERE, path, piecesOf(model)));
}

/** Writes the model and its data as two files. At every moment the model at `path` finds its own data, whole. */
export function writeOutside(path: string, model: ModelProto): Promise<void> {
  const folder = realPathOf(dirname(path));
  const { pieces, encode } = separated(model);
  const data = heldFor(WHERE, dataPathOf(path), pieces);
  // Two processes that took turns file by file could leave one's graph with the other's weights.
  return inOrder(path, (target) =>
    whileLocked(`${target}.nodegrad-lock`, () => writePair(target, folder, data, encode)),
  ).catch(async (cause) => {
    if ("partial" in data) await remove(data.partial).catch(() => {});
    throw cannotWrite(WHERE, path, cause);
  });
}

/** `folder` is where the model is read from, which differs from the target's if that is reached by a link. */
async function writePair(
  target: string,
  folder: string,
  contents: Contents,
  encode: Separated["encode"],
): Promise<void> {
  const usual = dataPathOf(target);
  const asRead = join(folder, basename(usual));
  const isShadowed = existsSync(asRead) && realPathOf(asRead) !== realPathOf(usual);
  const pointAt = async (data: string): Promise<void> => {
    await flush(dirname(target));
    await replaceFile(target, [encode(basename(data))]);
    await flush(dirname(target));
  };

  // An older model may be using the usual name, so the new one takes over under another name first.
  const first = isShadowed || (await lstat(usual).catch(() => false)) ? `${usual}.${randomUUID()}` : usual;
  await replaceFile(first, contents, existsSync(usual) ? usual : target);
  await pointAt(first).catch(async (error) => {
    await remove(first);
    throw error;
  });
  const last = isShadowed ? first : usual;
  if (last !== first) {
    await duplicateFile(first, last);
    await pointAt(last);
  }
  for (const name of await readdir(dirname(target)))
    if (name.replace(INTERIM, "") === basename(usual) && ![basename(usual), basename(last)].includes(name))
      await remove(join(dirname(target), name));
}

interface Separated {
  readonly pieces: Uint8Array[];
  /** The model, for data in a file of this name. */
  encode(location: string): Uint8Array;
}

function separated(model: ModelProto): Separated {
  const location = create(StringStringEntryProtoSchema, { key: "location" });
  const pieces: Uint8Array[] = [];
  let end = 0;
  const moveOut = (tensor: TensorProto): TensorProto => {
    const { length } = tensor.rawData;
    if (length < LEAST_EXTERNAL_BYTES) return length > 0 ? withData(tensor, new Uint8Array(tensor.rawData)) : tensor;
    const unit = length < LEAST_ALIGNED_BYTES ? 64 : ALIGNMENT;
    const offset = Math.ceil(end / unit) * unit;
    pieces.push(new Uint8Array(offset - end), tensor.rawData);
    end = offset + length;
    const place = Object.entries({ offset, length }).map(([key, value]) =>
      create(StringStringEntryProtoSchema, { key, value: String(value) }),
    );
    return changed(withData(tensor), { dataLocation: DataLocation.EXTERNAL, externalData: [location, ...place] });
  };
  const graph = model.graph as GraphProto;
  const initializer = graph.initializer.map(moveOut);
  const node = graph.node.map((one) =>
    isConstant(one)
      ? changed(one, { attribute: one.attribute.map((a) => changed(a, { t: a.t && moveOut(a.t) })) })
      : one,
  );
  const rest = changed(model, { graph: changed(graph, { initializer, node }) });
  const encode = (name: string): Uint8Array => {
    location.value = name;
    return toBinary(ModelProtoSchema, rest);
  };
  return { pieces, encode };
}
