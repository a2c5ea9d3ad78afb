import { existsSync } from "node:fs";
import { readdir, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { clearPartialsOf, duplicateFile, flush, move, remove, statOf, takePermissions } from "@nodegrad/base/internal";
import { CHECKPOINTS, MANIFEST, type Manifest, NEXT, readManifest, writeManifest } from "./folder.js";

/** All that a run may have beside its manifest. The model is last, after the data that a large one keeps apart. */
export function filesOf({ model, files }: Manifest): string[] {
  const last = [`${model}_data`, model];
  return [...files.filter((name) => !last.includes(name)), ...last];
}

/**
 * Makes the finished run in `NEXT` the folder's own. Readers use `NEXT` meanwhile, which stays whole to the end, so
 * this can be cut off anywhere and begun again. Even for other programs, a model never lies beside another's files.
 */
export async function takeOver(folder: string, run: Manifest): Promise<void> {
  const [next, old] = [join(folder, NEXT), await readManifest(folder)];
  const outputsOf = (manifest: Manifest): string[] => filesOf(manifest).filter((name) => name !== CHECKPOINTS);
  const [olds, news] = [old ? outputsOf(old) : [], outputsOf(run)];
  for (const name of news) {
    const before = await statOf(join(folder, name));
    if (before?.isFile()) await takePermissions(join(next, name), before);
  }
  if (old?.finished) await writeManifest(folder, { ...old, finished: false });
  for (const name of olds.reverse()) await remove(join(folder, name));
  for (const name of new Set([MANIFEST, ...olds, ...news])) await clearPartialsOf(join(folder, name));
  for (const name of olds) if (dirname(name) !== ".") await rmdir(join(folder, dirname(name))).catch(() => {});
  for (const name of news) await duplicateAll(next, folder, name);
  if (existsSync(join(next, CHECKPOINTS))) {
    await remove(join(folder, CHECKPOINTS));
    await move(join(next, CHECKPOINTS), join(folder, CHECKPOINTS));
  }
  await commit(folder, run);
  await discard(next);
}

/** Writes the manifest of a finished run so that, after a power cut too, it is never there without its files. */
export async function commit(folder: string, run: Manifest): Promise<void> {
  for (const inner of new Set(run.files.map(dirname))) await flush(join(folder, inner));
  await writeManifest(folder, run);
  await flush(folder);
}

/** Removes a run folder of our own making. Without its manifest, what is left of it at any moment is no run. */
export async function discard(folder: string): Promise<void> {
  await remove(join(folder, MANIFEST));
  await flush(folder);
  await remove(folder);
}

/** Gives `to` the file or the folder that `from` has under `name`, if it has one. Hidden files stay behind. */
export async function duplicateAll(from: string, to: string, name: string): Promise<void> {
  const found = await statOf(join(from, name));
  if (found?.isFile()) await duplicateFile(join(from, name), join(to, name));
  for (const inner of found?.isDirectory() ? await readdir(join(from, name)) : [])
    if (!inner.startsWith(".")) await duplicateAll(from, to, join(name, inner));
}
