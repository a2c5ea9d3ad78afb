import { randomUUID } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { clearLeftovers, flush, move, NodegradError, remove } from "@nodegrad/base/internal";

const NAME = /^checkpoint-(\d+)$/;
const UNFINISHED = /^\.checkpoint-.*\.partial$/;

function numberOf(name: string): number {
  return Number(NAME.exec(name)?.[1] ?? 0);
}

/** The names of a folder's checkpoints, oldest first. A folder that does not exist has none. */
export async function checkpointsIn(where: string, folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === "ENOENT") return [];
    throw new NodegradError("BAD_FILE", where, `cannot read the folder ${folder}: ${cause.message}.`, { cause });
  });
  return names.filter((name) => NAME.test(name)).sort((a, b) => numberOf(a) - numberOf(b));
}

function unfinishedIn(folder: string): string {
  return join(folder, `.checkpoint-${randomUUID()}.partial`);
}

/**
 * Has `write` fill a hidden folder, which then gets its name in one rename. Older checkpoints go only after that, and
 * lose their names first, so whenever the process dies, every checkpoint that has a name is whole. The caller
 * holds the folder's lock.
 */
export async function addCheckpoint(
  where: string,
  folder: string,
  keep: number,
  write: (path: string) => Promise<void>,
): Promise<void> {
  const partial = unfinishedIn(folder);
  try {
    await removeUnfinished(folder);
    await write(partial);
    const earlier = await checkpointsIn(where, folder);
    await flush(partial);
    await move(partial, join(folder, `checkpoint-${String(numberOf(earlier.at(-1) ?? "") + 1).padStart(6, "0")}`));
    await flush(folder);
    for (const name of earlier.slice(0, Math.max(earlier.length + 1 - keep, 0)))
      await move(join(folder, name), unfinishedIn(folder));
    await removeUnfinished(folder);
  } catch (error) {
    await remove(partial).catch(() => {});
    const cause = ((error as Error).cause ?? error) as Error;
    const problem = `cannot write a checkpoint into ${folder}: ${cause.message}. The earlier ones there are as they were.`;
    throw new NodegradError("WRITE_FAILED", where, problem, { cause });
  }
}

export async function removeUnfinished(folder: string): Promise<void> {
  await clearLeftovers(unfinishedIn(folder));
  for (const name of await readdir(folder)) if (UNFINISHED.test(name)) await remove(join(folder, name));
}
