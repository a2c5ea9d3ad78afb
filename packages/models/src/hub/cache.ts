// The layout is that of Python's huggingface_hub, so that one download serves both.
import { existsSync } from "node:fs";
import { mkdir, readFile, symlink } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { getRepoFolderName } from "@huggingface/hub";
import { duplicateFile, isRecord, readJson, realPathOf, remove, writeAtomically } from "@nodegrad/base/internal";
import { cacheFolder, isOn } from "./environment.js";

export const COMMIT = /^[0-9a-f]{40}$/;

/** One model's folder in the cache. Its files are `blobs/HASH`, and `snapshots/COMMIT/PATH` are links to those. */
export class CachedModel {
  readonly #root: string;

  constructor(name: string) {
    this.#root = join(cacheFolder(), getRepoFolderName({ name, type: "model" }));
  }

  async commitOf(revision: string): Promise<string | undefined> {
    if (COMMIT.test(revision)) return revision;
    const noted = (await readFile(join(this.#root, "refs", revision), "utf8").catch(() => "")).trim();
    return COMMIT.test(noted) ? noted : undefined;
  }

  pathOf(commit: string, file = ""): string {
    return join(this.#root, "snapshots", commit, file);
  }

  has(commit: string, file: string): boolean {
    return existsSync(this.pathOf(commit, file));
  }

  /** Of files that are not here, those that the commit is known to have, and those of which nothing is known. */
  async lacking(commit: string, files: readonly string[]): Promise<{ needed: string[]; unknown: string[] }> {
    const absent = files.filter((file) => !this.has(commit, file) && !existsSync(this.#markOf(commit, file)));
    const tree = await readJson(join(this.#root, "trees", `${commit}.json`)).catch(() => undefined);
    const listed = isRecord(tree) && tree.format_version === 1 && tree.files;
    if (!isRecord(listed)) return { needed: [], unknown: absent };
    return { needed: absent.filter((file) => Object.hasOwn(listed, file)), unknown: [] };
  }

  async noteCommit(revision: string, commit: string): Promise<void> {
    if ((await this.commitOf(revision)) !== commit) await this.#note(join(this.#root, "refs", revision), commit);
  }

  async noteAbsent(commit: string, file: string): Promise<void> {
    if (!existsSync(this.#markOf(commit, file))) await this.#note(this.#markOf(commit, file), "");
  }

  blobOf(hash: string): string {
    return join(this.#root, "blobs", hash);
  }

  /** Held by whoever downloads that blob, in Python too. */
  lockOf(hash: string): string {
    return join(dirname(this.#root), ".locks", basename(this.#root), `${hash}.lock`);
  }

  /** Where links cannot be made, as for most users of Windows, the snapshot gets the file itself. */
  async place(commit: string, file: string, hash: string, isNew: boolean): Promise<void> {
    const [path, blob] = [this.pathOf(commit, file), this.blobOf(hash)];
    await mkdir(dirname(path), { recursive: true });
    await remove(path);
    if (!isOn("HF_HUB_DISABLE_SYMLINKS")) await symlink(relative(dirname(path), blob), path).catch(() => {});
    if (existsSync(path)) return;
    await duplicateFile(realPathOf(blob), path);
    if (isNew) await remove(blob);
  }

  #markOf(commit: string, file: string): string {
    return join(this.#root, ".no_exist", commit, file);
  }

  /** A note only saves a request, so a cache that is read-only does without it. */
  async #note(path: string, text: string): Promise<void> {
    await writeAtomically(this.#root, path, [Buffer.from(text)]).catch(() => {});
  }
}
