import { open } from "node:fs/promises";
import { isAnyArrayBuffer } from "node:util/types";
import { filePath, invalidArgument, NodegradError } from "@nodegrad/base/internal";

/** A path, a `file:` URL, or the bytes of a file. */
export type SafetensorsInput = string | URL | Uint8Array | ArrayBufferLike;

/** A file or a buffer that can be read at any position. */
export interface Source {
  /** What an error calls it. */
  readonly name: string;
  readonly size: number;
  fill(target: Uint8Array, position: number): Promise<void>;
  close(): Promise<void>;
}

export const WHERE = "loadSafetensors";
/** Node aborts the process when one read asks for 2 GiB or more. */
const MOST_BYTES_PER_READ = 2 ** 30;

export function badFile(name: string, problem: string, options?: ErrorOptions): NodegradError {
  return new NodegradError("BAD_FILE", WHERE, `${name} ${problem}.`, options);
}

export async function openSource(input: SafetensorsInput): Promise<Source> {
  if (isAnyArrayBuffer(input)) return bufferSource(new Uint8Array(input));
  if (ArrayBuffer.isView(input)) return bufferSource(new Uint8Array(input.buffer, input.byteOffset, input.byteLength));
  if (typeof input !== "string" && !(input instanceof URL)) {
    throw invalidArgument(WHERE, "the source", "a path, a file: URL, a Uint8Array or an ArrayBuffer", input);
  }
  if (input instanceof URL ? input.protocol !== "file:" : /^https?:\/\//i.test(input)) {
    const problem = `${input} is not a local file. Download it, or pass its bytes: await (await fetch(url)).arrayBuffer().`;
    throw new NodegradError("INVALID_ARGUMENT", WHERE, problem);
  }
  return fileSource(filePath(WHERE, input));
}

function bufferSource(bytes: Uint8Array): Source {
  return {
    name: "the buffer",
    size: bytes.length,
    fill: async (target, position) => target.set(bytes.subarray(position, position + target.length)),
    close: async () => {},
  };
}

async function fileSource(path: string): Promise<Source> {
  const unreadable = (cause: Error): never => {
    throw badFile(path, `cannot be read: ${cause.message}`, { cause });
  };
  const file = await open(path).catch(unreadable);
  const fill = async (target: Uint8Array, position: number): Promise<void> => {
    for (let done = 0; done < target.length; ) {
      const part = target.subarray(done, done + MOST_BYTES_PER_READ);
      const { bytesRead } = await file.read(part, 0, part.length, position + done).catch(unreadable);
      if (bytesRead === 0) throw badFile(path, "became shorter while it was read. Wait until its writer has finished");
      done += bytesRead;
    }
  };
  try {
    const status = await file.stat().catch(unreadable);
    if (status.isDirectory()) throw badFile(path, "is a folder. Name a file in it, such as model.safetensors");
    if (!status.isFile()) throw badFile(path, "is a pipe or a device. Read it into a buffer, and pass that");
    return { name: path, size: status.size, fill, close: () => file.close() };
  } catch (error) {
    await file.close();
    throw error;
  }
}
