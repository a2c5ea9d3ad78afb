import { open, realpath, stat } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve, sep, win32 } from "node:path";
import { TensorProto_DataLocation as DataLocation, type TensorProto } from "onnx-buf";
import { badFile } from "./protos.js";
import { declaredBytes, requireFit, sizeLies } from "./tensors.js";

/** Where a model's external data may lie. */
export interface Home {
  readonly folder: string;
  /** The model's own file. */
  readonly file?: string;
}

interface Span {
  readonly tensor: TensorProto;
  readonly offset: number;
  readonly length: number;
}

/** Tensors may share bytes, but a small file must not unfold into a large model. */
const MOST_SHARING = 4;
/** Node reads less than 2 GiB at a time. */
const MOST_AT_ONCE = 2 ** 30;
const HUB_REPOSITORY = /^.*[\\/]models--[^\\/]+(?=[\\/]snapshots[\\/][0-9a-f]{40})/;

export function isExternal(tensor: TensorProto): boolean {
  return tensor.dataLocation === DataLocation.EXTERNAL;
}

/** Gives each tensor its bytes as raw data, once every reference has been checked. Returns the files that it read. */
export async function readExternalData(tensors: readonly TensorProto[], home: Home | undefined): Promise<string[]> {
  const paths = new Map<string, string>();
  const files = new Map<string, Span[]>();
  for (const tensor of tensors) {
    const location = locationOf(tensor);
    const path = paths.get(location) ?? (await locate(tensor, location, home));
    paths.set(location, path);
    if (!files.has(path)) files.set(path, []);
    files.get(path)?.push(spanOf(tensor));
  }
  for (const [path, spans] of files) await checkSpans(path, spans);
  for (const [path, spans] of files) await readSpans(path, spans);
  return [...files.keys()];
}

export function locationOf(tensor: TensorProto): string {
  return entryOf(tensor, "location") ?? "";
}

function entryOf(tensor: TensorProto, name: string): string | undefined {
  return tensor.externalData.findLast(({ key }) => key === name)?.value;
}

function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

async function locate(tensor: TensorProto, location: string, home: Home | undefined): Promise<string> {
  const subject = `the data of ${JSON.stringify(tensor.name)} is in ${JSON.stringify(location)}`;
  if (!home)
    throw badFile(`${subject}. Pass the model's path and not its bytes, or name that file's folder as dataFolder.`);
  const outside = badFile(`${subject}, which is outside the model's folder. Nothing there is read.`);
  const path = resolve(home.folder, location);
  if (win32.isAbsolute(location) || !isWithin(home.folder, path)) throw outside;
  // A link to a model may stand in another folder than the model and its data.
  const folders = [await realpath(home.folder), ...(home.file ? [dirname(await realpath(home.file))] : [])];
  const real = await realpath(path)
    .catch(() => realpath(resolve(folders[folders.length - 1], location)))
    .catch((cause) => {
      throw badFile(`${subject}, which is missing from ${home.folder}. Put it beside the model.`, { cause });
    });
  // In Hugging Face's cache, files are links into the repository's blobs, or on to those that repositories share.
  const [repository] = HUB_REPOSITORY.exec(folders[0]) ?? [];
  if (repository) folders.push(join(repository, "blobs"), join(dirname(repository), "blobs"));
  if (!folders.some((folder) => isWithin(folder, real))) throw outside;
  if (!(await stat(real)).isFile()) throw badFile(`${subject}, which is not a file.`);
  return real;
}

function spanOf(tensor: TensorProto): Span {
  const [offset, length] = ["offset", "length"].map((name) => {
    const text = entryOf(tensor, name);
    if (text === undefined || /^\d{1,15}$/.test(text)) return text === undefined ? undefined : Number(text);
    throw badFile(`the ${name} of the data of ${JSON.stringify(tensor.name)} is ${JSON.stringify(text)}, not a size.`);
  });
  const needed = declaredBytes(tensor);
  if (length !== undefined && length !== needed) throw sizeLies(tensor, needed, length);
  return { tensor, offset: offset ?? 0, length: needed };
}

async function checkSpans(path: string, spans: readonly Span[]): Promise<void> {
  const { size } = await stat(path);
  for (const { tensor, offset, length } of spans) {
    if (offset + length > size) {
      const problem = `the data of ${JSON.stringify(tensor.name)} ends at byte ${offset + length} of ${path}, which has ${size}.`;
      throw badFile(`${problem} It is cut short, or is a Git LFS pointer. Download it again.`);
    }
    requireFit(tensor);
  }
  const total = spans.reduce((sum, { length }) => sum + length, 0);
  if (total > MOST_SHARING * size) throw badFile(`the tensors claim ${total} bytes of ${path}, which has ${size}.`);
}

async function readSpans(path: string, spans: readonly Span[]): Promise<void> {
  const file = await open(path, "r").catch((cause) => {
    throw badFile(`cannot read ${path}: ${cause.message}.`, { cause });
  });
  try {
    for (const { tensor, offset, length } of spans) {
      const data = new Uint8Array(new ArrayBuffer(length));
      for (let done = 0; done < length; ) {
        const part = data.subarray(done, done + MOST_AT_ONCE);
        const { bytesRead } = await file.read(part, 0, part.length, offset + done);
        if (bytesRead === 0) throw badFile(`${path} became shorter while it was read.`);
        done += bytesRead;
      }
      tensor.rawData = data;
      tensor.externalData = [];
      tensor.dataLocation = DataLocation.DEFAULT;
    }
  } finally {
    await file.close();
  }
}
