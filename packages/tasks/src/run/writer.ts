import { existsSync } from "node:fs";
import { join } from "node:path";
import { NodegradError, remove } from "@nodegrad/base/internal";
import { FolderLock } from "@nodegrad/device/internal";
import { CHECKPOINTS, MANIFEST, type Manifest, NEXT, readManifest, writeManifest } from "./folder.js";
import type { RunOptions } from "./options.js";
import { commit, discard, duplicateAll, filesOf, takeOver } from "./take-over.js";
import { option } from "./words.js";

/**
 * The one writer of a run folder. A run that replaces or extends another works in the folder's `NEXT`, and leaves the
 * other as it is until it is complete.
 */
export class RunWriter {
  readonly folder: string;
  readonly #where: string;
  readonly #next: string;
  #resumed: Manifest | undefined;
  #lock: FolderLock | undefined;
  /** The folder's own run, and the unfinished one in `NEXT`. */
  #present: Manifest | undefined;
  #pending: Manifest | undefined;

  constructor(where: string, folder: string) {
    this.#where = where;
    this.folder = folder;
    this.#next = join(folder, NEXT);
  }

  /** Refuses a folder that is busy, or has a run that the options say nothing about. Makes no folder yet, and gives the run to go on with. */
  async open({ resume, overwrite }: RunOptions): Promise<Manifest | undefined> {
    // First, so that a path which can hold no run gets the error that says why.
    await readManifest(this.folder);
    if (existsSync(this.folder)) await this.#enter();
    if (this.#present && !resume && !overwrite) throw this.#taken();
    if (resume) this.#resumed = this.#pending ?? this.#present;
    return this.#resumed;
  }

  cannotResume(problem: string): NodegradError {
    const advice = this.#pending
      ? ` That run was to take the place of an earlier one, and was stopped. To go on with the earlier one, delete ${this.#next}.`
      : "";
    return new NodegradError("STATE_MISMATCH", this.folder, problem + advice);
  }

  /** Records the run, and gives the folder for its checkpoints. */
  async begin(manifest: Manifest): Promise<string> {
    this.#keepLock();
    if (!this.#lock) {
      await this.#enter();
      if (this.#present) throw this.#taken();
    }
    const [present, resumed, { folder }] = [this.#present, this.#resumed, this];
    const own = present ? filesOf(present) : [];
    const foreign = filesOf(manifest).find((name) => !own.includes(name) && existsSync(join(folder, name)));
    if (foreign) {
      const problem = `has a "${foreign}" that belongs to no run, and would be overwritten. Move it, or name another folder.`;
      throw new NodegradError("INVALID_ARGUMENT", folder, problem);
    }
    const home = !present || (resumed === present && !present.finished) ? folder : this.#next;
    await this.#writing(async () => {
      if (!resumed || resumed === present) await discard(this.#next);
      if (resumed === present && home !== folder) await duplicateAll(folder, home, CHECKPOINTS);
      await writeManifest(home, manifest);
    });
    return join(home, CHECKPOINTS);
  }

  /** `write` fills a draft with the run's files, which then take the place of the folder's all at once. */
  async finish(manifest: Manifest, write: (draft: string) => Promise<void>): Promise<void> {
    this.#keepLock();
    await this.#writing(async () => {
      for (const name of filesOf(manifest)) if (name !== CHECKPOINTS) await remove(join(this.#next, name));
    });
    await write(this.#next);
    const files = filesOf(manifest).filter((name) => name === CHECKPOINTS || existsSync(join(this.#next, name)));
    const finished = { ...manifest, files, finished: true };
    await commit(this.#next, finished);
    await this.#writing(() => takeOver(this.folder, finished));
  }

  close(): void {
    this.#lock?.release();
  }

  async #enter(): Promise<void> {
    this.#lock = new FolderLock(this.#where, this.folder);
    const next = await readManifest(this.#next);
    if (next?.finished) await this.#writing(() => takeOver(this.folder, next));
    else if (!next) await this.#writing(() => discard(this.#next));
    this.#present = await readManifest(this.folder);
    this.#pending = this.#present && !next?.finished ? next : undefined;
  }

  /** The folder may have been deleted under this run, and have gone to another. */
  #keepLock(): void {
    if (this.#lock?.renew() && existsSync(join(this.folder, MANIFEST)))
      throw new NodegradError("BUSY", this.folder, "was replaced by another run's folder while this one trained.");
  }

  #taken(): NodegradError {
    const problem = `holds a run already. Name another folder, go on with ${option("resume")}, or replace it with ${option("overwrite")}.`;
    return new NodegradError("INVALID_ARGUMENT", this.folder, problem);
  }

  async #writing(work: () => Promise<void>): Promise<void> {
    await work().catch((cause: Error) => {
      if (cause instanceof NodegradError) throw cause;
      throw new NodegradError("WRITE_FAILED", this.folder, `cannot be written to: ${cause.message}.`, { cause });
    });
  }
}
