import { posix } from "node:path";
import type { ListFileEntry } from "@huggingface/hub";
import { cannotWrite, NodegradError } from "@nodegrad/base/internal";
import { whileLocked } from "@nodegrad/device/internal";
import { dataLocationsOf } from "@nodegrad/onnx/internal";
import type { Context } from "../run/job.js";
import { CachedModel, COMMIT } from "./cache.js";
import { HubClient, type Patience, reasonOf } from "./client.js";
import { download, listedHash, sizeOf } from "./download.js";
import { cacheFolder, endpoint, offlineSwitch } from "./environment.js";

export interface HubModel {
  readonly name: string;
  readonly revision: string;
  /** The first of these that the repository has is its model. */
  readonly models: readonly string[];
  /** Fetched too, where it has them. */
  readonly companions: readonly string[];
}

export type Listener = Pick<Context, "say" | "signal"> & Partial<Pick<Context, "warn">>;

const MOST_BYTES = 8 * 2 ** 30;
/** How long the hub is waited for when the cache could do without it. */
const BRIEF_MILLISECONDS = 10_000;
const DISK_CALLS = ["mkdir", "open", "write", "fsync", "rename"];

/** The folder of a model's files. One that is whole in the cache is not looked up again. */
export async function snapshotOf(wanted: HubModel, listener: Listener): Promise<string> {
  const { name } = wanted;
  try {
    return await new Snapshot(wanted, listener).complete();
  } catch (cause) {
    listener.signal?.throwIfAborted();
    if (cause instanceof NodegradError) throw cause;
    const { syscall = "", code } = cause as NodeJS.ErrnoException;
    if (code && DISK_CALLS.includes(syscall)) throw cannotWrite(name, `into the cache ${cacheFolder()}`, cause);
    const problem = `it is not whole in the cache, and the download from ${endpoint()} failed (${reasonOf(cause as Error)}). Try again.`;
    throw new NodegradError("DOWNLOAD_FAILED", name, problem, { cause });
  }
}

class Snapshot {
  readonly #wanted: HubModel;
  readonly #listener: Listener;
  readonly #cache: CachedModel;
  readonly #patience: Patience;
  #client: HubClient | undefined;

  constructor(wanted: HubModel, listener: Listener) {
    this.#wanted = wanted;
    this.#listener = listener;
    this.#cache = new CachedModel(wanted.name);
    this.#patience = { signal: listener.signal, say: listener.say, awaitsNetwork: true };
  }

  async complete(): Promise<string> {
    const [{ revision, models }, cache] = [this.#wanted, this.#cache];
    const known = await cache.commitOf(revision);
    const model = known && models.find((file) => cache.has(known, file));
    try {
      return cache.pathOf(known && model ? await this.#fillGaps(known, model) : await this.#fetchAll());
    } finally {
      await this.#client?.close();
    }
  }

  async #fetchAll(): Promise<string> {
    const { name, revision, models } = this.#wanted;
    const hub = this.#hub(`its ${models.join(" or ")}`);
    const commit = COMMIT.test(revision) ? revision : await hub.commitOf(revision, this.#patience);
    const listed = await hub.filesAt(commit, this.#patience);
    const model = models.find((file) => listed.has(file));
    if (!model) {
      const problem = `this repository has no ${models.join(" or ")}. Name an ONNX export, such as those of Xenova and onnx-community.`;
      throw new NodegradError("UNSUPPORTED", name, problem);
    }
    await this.#fetch(hub, commit, listed, [...this.#wanted.companions, model]);
    await this.#fetch(hub, commit, listed, await this.#dataOf(commit, model));
    await this.#cache.noteCommit(revision, commit);
    return commit;
  }

  /** Python fetches only the files that it is asked for, and need not note which others exist. */
  async #fillGaps(commit: string, model: string): Promise<string> {
    const { name, companions } = this.#wanted;
    const { needed, unknown } = await this.#cache.lacking(commit, companions);
    needed.push(...(await this.#dataOf(commit, model)).filter((file) => !this.#cache.has(commit, file)));
    if (needed.length + unknown.length === 0) return commit;
    const listed =
      needed.length > 0
        ? await this.#hub(needed.join(", ")).filesAt(commit, this.#patience)
        : await this.#askBriefly(commit);
    if (listed) await this.#fetch(this.#hub(""), commit, listed, [...needed, ...unknown]);
    else
      this.#listener.warn?.(
        `${name} is used as it is in the cache, without the hub. It is taken to have none of ${unknown.join(", ")}.`,
      );
    return commit;
  }

  async #askBriefly(commit: string): Promise<Map<string, ListFileEntry> | undefined> {
    const { signal: stop, say } = this.#listener;
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const timer = setTimeout(abort, BRIEF_MILLISECONDS);
    stop?.addEventListener("abort", abort);
    try {
      return await this.#hub("").filesAt(commit, { signal: controller.signal, say, awaitsNetwork: false });
    } catch {
      stop?.throwIfAborted();
      return undefined;
    } finally {
      clearTimeout(timer);
      stop?.removeEventListener("abort", abort);
    }
  }

  #hub(lacking: string): HubClient {
    const [{ name, revision }, offline] = [this.#wanted, offlineSwitch()];
    if (offline) {
      const problem = `there is no such file or folder, the cache ${cacheFolder()} lacks ${lacking} at ${revision}, and ${offline} forbids a download.`;
      throw new NodegradError("DOWNLOAD_FAILED", name, problem);
    }
    this.#client ??= new HubClient(name);
    return this.#client;
  }

  /** The files that the model names for its external data. Loading it tells of a bad model, or a name that leads out. */
  async #dataOf(commit: string, model: string): Promise<string[]> {
    const locations = await dataLocationsOf(this.#cache.pathOf(commit, model)).catch(() => []);
    const isInside = (location: string): boolean => !/^$|^[\\/]|:|(^|[\\/])\.\.([\\/]|$)/.test(location);
    return locations.filter(isInside).map((location) => posix.join(posix.dirname(model), location));
  }

  async #fetch(hub: HubClient, commit: string, listed: Map<string, ListFileEntry>, files: string[]): Promise<void> {
    const [{ name }, cache, { signal, say }] = [this.#wanted, this.#cache, this.#listener];
    for (const file of files) {
      const entry = listed.get(file);
      if (!entry) await cache.noteAbsent(commit, file);
      if (!entry || cache.has(commit, file)) continue;
      if (!(entry.size <= MOST_BYTES)) throw new NodegradError("TOO_LARGE", name, `${file} is over 8 GiB, the limit.`);
      const hash = listedHash(entry);
      const fetchOnce = async (): Promise<void> => {
        if (cache.has(commit, file)) return;
        const isNew = sizeOf(cache.blobOf(hash)) !== entry.size;
        if (isNew) {
          say(`Downloading ${file} (${(entry.size / 1e6).toFixed(1)} MB) of ${name}…`);
          await download((offset) => hub.file(commit, file, offset, signal), entry, cache.blobOf(hash), this.#patience);
        }
        await cache.place(commit, file, hash, isNew);
      };
      await whileLocked(cache.lockOf(hash), fetchOnce, signal);
    }
  }
}
