import { checkSignal, flag } from "@nodegrad/base/internal";
import type { Listener } from "./repository.js";

export interface DownloadOptions {
  /** Shows downloads on standard error. Default true. */
  readonly progress?: boolean;
  /** Ends a download, and rejects with its reason. A later call goes on where it stopped. */
  readonly signal?: AbortSignal;
}

export function listenerFor(where: string, { progress = true, signal }: DownloadOptions): Listener {
  checkSignal(where, signal);
  const stream = flag(where, "progress", progress) ? process.stderr : undefined;
  const say = (line: string): void => void stream?.write(`${line}\n`);
  return { signal, progress: stream, say, warn: say };
}
