import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ProgressStream } from "@nodegrad/base/internal";

/** A model's files: a folder, or a commit on the hub, whose files come into a folder as they are asked for. */
export interface Repository {
  /** What an error calls it. */
  readonly name: string;
  readonly folder: string;
  has(file: string): Promise<boolean>;
  /** Fetches those of these that it has. Without the hub, it does with what the cache holds. */
  offer(files: readonly string[]): Promise<void>;
  /** The same for files that it should have, and that nothing works without. */
  fetch(files: readonly string[]): Promise<void>;
}

export interface HubModel {
  readonly name: string;
  readonly revision: string;
  /** A cached commit that has one of these is used, whatever the branch has become. */
  readonly anchors: readonly string[];
}

export interface Listener {
  readonly signal?: AbortSignal;
  readonly progress?: ProgressStream;
  say(line: string): void;
  warn?(message: string): void;
}

export function localRepository(folder: string): Repository {
  const nothing = async (): Promise<void> => {};
  return { name: folder, folder, has: async (file) => existsSync(join(folder, file)), offer: nothing, fetch: nothing };
}

export async function firstIn(repository: Repository, files: readonly string[]): Promise<string | undefined> {
  for (const file of files) if (await repository.has(file)) return file;
  return undefined;
}
