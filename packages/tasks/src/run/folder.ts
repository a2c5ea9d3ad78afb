import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { isRecord, NodegradError, writeAtomically } from "@nodegrad/base/internal";
import type { RunOptions, Settings } from "./options.js";
import { option } from "./words.js";

const FORMAT = "nodegrad-run";
export const VERSION = 2;
const MANIFEST = "run.json";
export const CHECKPOINTS = "checkpoints";
export const PREPROCESSING_FILE = "preprocessing.json";

export interface Manifest {
  /** Of the format. A resumed run keeps the one that it began with. */
  readonly version: number;
  readonly recipe: string;
  readonly finished: boolean;
  readonly model: string;
  /** All that the run writes beside run.json, which is all that `overwrite` removes. */
  readonly files: readonly string[];
  readonly settings: Settings;
  readonly fingerprint: string;
}

function asJson(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}

/** Undefined if there is no such file. */
export async function readJson(path: string): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code === "ENOENT") return undefined;
    const problem = code === "ENOTDIR" ? "a run is a folder, and this path leads through a file" : message;
    throw new NodegradError("BAD_FILE", path, `cannot be read: ${problem}.`, { cause });
  }
}

function isInside(name: unknown): boolean {
  return typeof name === "string" && !isAbsolute(name) && name.split(/[\\/]/).every((part) => !/^\.*$/.test(part));
}

async function readManifest(folder: string): Promise<Manifest | undefined> {
  const path = join(folder, MANIFEST);
  const found = await readJson(path);
  if (found === undefined) return undefined;
  if (!isRecord(found) || found.format !== FORMAT)
    throw new NodegradError("BAD_FILE", path, "is not a nodegrad run's.");
  if (found.version !== 1 && found.version !== VERSION) {
    const problem = `has version ${found.version} of the format, and this release reads up to ${VERSION}. Update nodegrad.`;
    throw new NodegradError("UNSUPPORTED", path, problem);
  }
  if (!(isInside(found.model) && Array.isArray(found.files) && found.files.every(isInside) && isRecord(found.settings)))
    throw new NodegradError("BAD_FILE", path, "is damaged: it lacks its settings, or names files outside its folder.");
  return found as unknown as Manifest;
}

function taken(folder: string): NodegradError {
  const problem = `holds a run already. Name another folder, go on with ${option("resume")}, or replace it with ${option("overwrite")}.`;
  return new NodegradError("INVALID_ARGUMENT", folder, problem);
}

/** The run that is in the folder, provided that the options say what to do with it. */
export async function earlierRun(folder: string, { resume, overwrite }: RunOptions): Promise<Manifest | undefined> {
  const earlier = await readManifest(folder);
  if (earlier && !resume && !overwrite) throw taken(folder);
  return earlier;
}

/** Makes the folder a new run's. Of two runs that start at once, one gets it. */
export async function claimFolder(folder: string, manifest: Manifest, replaced: Manifest | undefined): Promise<void> {
  const foreign = manifest.files.find((name) => !replaced?.files.includes(name) && existsSync(join(folder, name)));
  if (foreign) {
    const problem = `has a "${foreign}" that belongs to no run, and would be overwritten. Move it, or name another folder.`;
    throw new NodegradError("INVALID_ARGUMENT", folder, problem);
  }
  try {
    await mkdir(folder, { recursive: true });
    // The manifest goes last, so that a removal which is cut off can be asked for again.
    for (const name of replaced ? [...replaced.files, MANIFEST] : [])
      await rm(join(folder, name), { recursive: true, force: true });
    await writeFile(join(folder, MANIFEST), asJson({ format: FORMAT, ...manifest }), { flag: "wx" });
  } catch (cause) {
    const { code, syscall, message } = cause as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open") throw taken(folder);
    throw new NodegradError("WRITE_FAILED", folder, `cannot be written to: ${message}.`, { cause });
  }
}

export async function writeText(folder: string, name: string, text: string): Promise<void> {
  await writeAtomically(folder, join(folder, name), [Buffer.from(text)]);
}

export async function writeJson(folder: string, name: string, value: unknown): Promise<void> {
  await writeText(folder, name, asJson(value));
}

export async function writeManifest(folder: string, manifest: Manifest): Promise<void> {
  await writeJson(folder, MANIFEST, { format: FORMAT, ...manifest });
}

/** A run folder, for reading. */
export class FinishedRun {
  readonly folder: string;
  readonly version: number;
  readonly recipe: string;
  readonly modelPath: string;

  private constructor(folder: string, { version, recipe, model }: Manifest) {
    this.version = version;
    this.folder = folder;
    this.recipe = recipe;
    this.modelPath = join(folder, model);
  }

  static async open(folder: string): Promise<FinishedRun> {
    const manifest = await readManifest(folder);
    if (manifest?.finished) return new FinishedRun(folder, manifest);
    const absent = existsSync(folder) ? `is not a run folder: it has no ${MANIFEST}.` : "there is no such folder.";
    const unfinished = `its training has not finished. If that was stopped, repeat it with ${option("resume")}.`;
    throw new NodegradError("BAD_FILE", folder, manifest ? unfinished : absent);
  }

  async json<T>(name: string, isValid: (value: unknown) => value is T): Promise<T> {
    const path = join(this.folder, name);
    const value = await readJson(path);
    if (isValid(value)) return value;
    throw new NodegradError("BAD_FILE", path, value === undefined ? "is missing from the run." : "is damaged.");
  }
}
