import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Contents, heldFor, remove, writeAtomically } from "@nodegrad/base/internal";
import type { OptimizerValues } from "@nodegrad/optimizers";
import { loadSafetensors, NodegradError, type Tensor } from "@nodegrad/tensor";
import { encodeSafetensors, type SizeHistories } from "@nodegrad/tensor/internal";
import type { Position } from "../fit/position.js";
import { fromJson, toJson } from "../json.js";
import { checkpointsIn } from "./folder.js";
import type { Declared } from "./script-options.js";

const FORMAT = "nodegrad-checkpoint";
const VERSION = 2;
const MANIFEST = "checkpoint.json";
const STATE = "state.json";
export const TENSOR_FILES = ["model", "optimizer", "best"] as const;

export interface Checkpoint {
  readonly state: {
    readonly optimizer: OptimizerValues;
    /** Not in version 1. */
    readonly scriptOptions?: readonly Declared[];
    /** For each of the Trainer's executables. Not in version 1. */
    readonly sizes?: readonly SizeHistories[];
    readonly random: readonly number[];
    /** Since the loss scale last changed. */
    readonly goodSteps: number;
    /** Whether the run adjusted its loss scale. If it did not, one that does starts with a scale of its own. */
    readonly movesScale?: boolean;
    readonly position: Position;
  };
  /** `best` is empty unless the run keeps its best weights. */
  readonly tensors: Readonly<Record<(typeof TENSOR_FILES)[number], ReadonlyMap<string, Tensor>>>;
}

interface Manifest {
  readonly format: string;
  readonly version: number;
  readonly sha256: Readonly<Record<string, string>>;
}

export interface EncodedCheckpoint {
  /** Into a new folder inside the one that it was encoded for. */
  write(path: string): Promise<void>;
  /** Removes what was not written. */
  discard(): Promise<void>;
}

/** Takes everything as it is now. */
export function encodeCheckpoint(where: string, folder: string, { state, tensors }: Checkpoint): EncodedCheckpoint {
  const files = new Map<string, Contents>();
  const discard = async (): Promise<void> => {
    for (const contents of files.values()) if ("partial" in contents) await remove(contents.partial).catch(() => {});
  };
  try {
    for (const stem of TENSOR_FILES) {
      const name = `${stem}.safetensors`;
      files.set(name, heldFor(where, join(folder, name), encodeSafetensors(where, tensors[stem])));
    }
  } catch (error) {
    void discard();
    throw error;
  }
  files.set(STATE, [Buffer.from(`${toJson(state, 2)}\n`)]);
  const write = async (path: string): Promise<void> => {
    const sha256: Record<string, string> = {};
    for (const [name, pieces] of files) {
      await writeAtomically(where, join(path, name), pieces);
      sha256[name] = await hashOf(join(path, name));
    }
    const manifest: Manifest = { format: FORMAT, version: VERSION, sha256 };
    await writeAtomically(where, join(path, MANIFEST), [Buffer.from(`${toJson(manifest, 2)}\n`)]);
  };
  return { write, discard };
}

async function hashOf(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(chunk);
  return hash.digest("hex");
}

/** Reads one checkpoint, or the newest in a folder of them. */
export async function readCheckpoint(where: string, folder: string): Promise<Checkpoint> {
  const isOne = existsSync(join(folder, MANIFEST));
  const [newest, earlier] = isOne
    ? [folder]
    : (await checkpointsIn(where, folder)).reverse().map((name) => join(folder, name));
  if (newest === undefined) throw new NodegradError("BAD_FILE", where, `there is no checkpoint in ${folder}.`);
  try {
    return await readWhole(newest);
  } catch (cause) {
    const advice = earlier ? ` An earlier one is ${earlier}: restore that, or remove ${basename(newest)}.` : "";
    throw new NodegradError(
      "BAD_FILE",
      where,
      `cannot read the checkpoint ${newest}: ${(cause as Error).message}.${advice}`,
      { cause },
    );
  }
}

async function readWhole(path: string): Promise<Checkpoint> {
  const readJson = async <T>(name: string): Promise<T> =>
    fromJson<T>(new TextDecoder().decode(await readFile(join(path, name))));
  const manifest = await readJson<Partial<Manifest> | null>(MANIFEST).catch((cause: Error) => {
    throw new Error(`${MANIFEST} is missing or damaged (${cause.message})`);
  });
  if (manifest?.format !== FORMAT) throw new Error(`${MANIFEST} is not one of nodegrad's`);
  if (manifest.version !== 1 && manifest.version !== VERSION)
    throw new Error(
      `it has format version ${manifest.version}, and this release reads up to ${VERSION}. Upgrade nodegrad`,
    );
  for (const name of [...TENSOR_FILES.map((stem) => `${stem}.safetensors`), STATE]) {
    if ((await hashOf(join(path, name))) !== manifest.sha256?.[name])
      throw new Error(`${name} is damaged or was changed, since its checksum differs`);
  }
  const read = async (name: string): Promise<Map<string, Tensor>> =>
    (await loadSafetensors(join(path, `${name}.safetensors`))).tensors;
  const state = await readJson<Checkpoint["state"]>(STATE);
  if (manifest.version === 1) state.position.averagesBySamples = true;
  return {
    state,
    tensors: { model: await read("model"), optimizer: await read("optimizer"), best: await read("best") },
  };
}
