import type { ListFileEntry } from "@huggingface/hub";
import { cannotWrite, duration, NodegradError, ProgressBar } from "@nodegrad/base/internal";
import { whileLocked } from "@nodegrad/device/internal";
import { CachedModel, COMMIT } from "./cache.js";
import { HubClient, type Patience, reasonOf } from "./client.js";
import { download, listedHash, sizeOf } from "./download.js";
import { cacheFolder, endpoint, offlineSwitch } from "./environment.js";
import type { HubModel, Listener, Repository } from "./repository.js";

type Listing = Map<string, ListFileEntry>;

/** The hub's own limit. */
const MOST_BYTES = 50 * 2 ** 30;
/** How long the hub is waited for when the cache could do without it. */
const BRIEF_MILLISECONDS = 10_000;
const DISK_CALLS = ["mkdir", "open", "write", "fsync", "rename"];

/** Lets `use` fetch files of one commit. What is whole in the cache is not looked up again. */
export async function withSnapshot<T>(
  wanted: HubModel,
  listener: Listener,
  use: (files: Repository) => Promise<T>,
): Promise<T> {
  const [{ name }, snapshot] = [wanted, new Snapshot(wanted, listener)];
  try {
    await snapshot.open();
    const result = await use(snapshot);
    await snapshot.finish();
    return result;
  } catch (cause) {
    listener.signal?.throwIfAborted();
    if (cause instanceof NodegradError) throw cause;
    const { syscall = "", code } = cause as NodeJS.ErrnoException;
    if (code && DISK_CALLS.includes(syscall)) throw cannotWrite(name, `into the cache ${cacheFolder()}`, cause);
    const problem = `it is not whole in the cache, and the download from ${endpoint()} failed (${reasonOf(cause as Error)}). Try again.`;
    throw new NodegradError("DOWNLOAD_FAILED", name, problem, { cause });
  } finally {
    await snapshot.close();
  }
}

class Snapshot implements Repository {
  readonly name: string;
  readonly #wanted: HubModel;
  readonly #listener: Listener;
  readonly #cache: CachedModel;
  readonly #patience: Patience;
  #client: HubClient | undefined;
  #commit = "";
  #listing: Listing | undefined;
  #hasAsked = false;
  /** The files that are taken to be absent, since the hub could not be asked. */
  readonly #doubts: string[] = [];

  constructor(wanted: HubModel, listener: Listener) {
    [this.name, this.#wanted, this.#listener] = [wanted.name, wanted, listener];
    this.#cache = new CachedModel(wanted.name);
    this.#patience = { signal: listener.signal, say: listener.say, awaitsNetwork: true };
  }

  get folder(): string {
    return this.#cache.pathOf(this.#commit);
  }

  async open(): Promise<void> {
    const { revision, anchors } = this.#wanted;
    this.#commit = (await this.#cache.commitOf(revision)) ?? "";
    if (this.#commit && anchors.some((file) => this.#cache.has(this.#commit, file))) return;
    const hub = this.#hub(`its ${anchors.join(" or ")}`);
    this.#commit = COMMIT.test(revision) ? revision : await hub.commitOf(revision, this.#patience);
    this.#listing = await hub.filesAt(this.#commit, this.#patience);
  }

  async finish(): Promise<void> {
    await this.#cache.noteCommit(this.#wanted.revision, this.#commit);
    if (this.#doubts.length === 0) return;
    const absent = [...new Set(this.#doubts)].join(", ");
    this.#listener.warn?.(
      `${this.name} is used as it is in the cache, without the hub. It is taken to have none of ${absent}.`,
    );
  }

  async close(): Promise<void> {
    await this.#client?.close();
  }

  async has(file: string): Promise<boolean> {
    if (this.#cache.has(this.#commit, file)) return true;
    const { needed, unknown } = await this.#cache.lacking(this.#commit, [file]);
    if (needed.length + unknown.length === 0) return false;
    const listing = await this.#askBriefly();
    if (!listing) this.#doubts.push(file);
    else if (!listing.has(file)) await this.#cache.noteAbsent(this.#commit, file);
    return listing?.has(file) ?? false;
  }

  /** Python fetches only the files that it is asked for, and need not note which others exist. */
  async offer(files: readonly string[]): Promise<void> {
    const { needed, unknown } = await this.#cache.lacking(this.#commit, files);
    for (const file of unknown) if (await this.has(file)) needed.push(file);
    await this.fetch(needed);
  }

  async fetch(files: readonly string[]): Promise<void> {
    const lacking = files.filter((file) => !this.#cache.has(this.#commit, file));
    if (lacking.length === 0) return;
    const hub = this.#hub(lacking.join(", "));
    this.#listing ??= await hub.filesAt(this.#commit, this.#patience);
    for (const file of lacking) {
      const entry = this.#listing.get(file);
      if (entry) await this.#fetchOne(hub, entry);
    }
  }

  async #askBriefly(): Promise<Listing | undefined> {
    if (this.#listing || this.#hasAsked) return this.#listing;
    this.#hasAsked = true;
    const { signal: stop, say } = this.#listener;
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const timer = setTimeout(abort, BRIEF_MILLISECONDS);
    stop?.addEventListener("abort", abort);
    try {
      this.#listing = await this.#hub("").filesAt(this.#commit, {
        signal: controller.signal,
        say,
        awaitsNetwork: false,
      });
    } catch {
      stop?.throwIfAborted();
    } finally {
      clearTimeout(timer);
      stop?.removeEventListener("abort", abort);
    }
    return this.#listing;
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

  async #fetchOne(hub: HubClient, entry: ListFileEntry): Promise<void> {
    const [{ path: file, size }, cache, commit, { signal, say }] = [entry, this.#cache, this.#commit, this.#listener];
    if (!(size <= MOST_BYTES)) throw new NodegradError("TOO_LARGE", this.name, `${file} is over 50 GiB, the limit.`);
    const hash = listedHash(entry);
    const fetchOnce = async (): Promise<void> => {
      if (cache.has(commit, file)) return;
      const isNew = sizeOf(cache.blobOf(hash)) !== size;
      if (isNew) {
        say(`Downloading ${file} (${(size / 1e6).toFixed(1)} MB) of ${this.name}…`);
        const bar = this.#listener.progress && new ProgressBar(this.#listener.progress);
        const request = (offset: number): ReturnType<HubClient["file"]> => hub.file(commit, file, offset, signal);
        await download(request, entry, cache.blobOf(hash), this.#patience, showing(bar, size)).finally(() =>
          bar?.clear(),
        );
      }
      await cache.place(commit, file, hash, isNew);
    };
    await whileLocked(cache.lockOf(hash), fetchOnce, signal);
  }
}

function showing(bar: ProgressBar | undefined, size: number): (done: number) => void {
  let first: { done: number; time: number } | undefined;
  return (done) => {
    first ??= { done, time: performance.now() };
    const seconds = (performance.now() - first.time) / 1000;
    if (!bar?.isDue(seconds)) return;
    const left = duration((seconds * (size - done)) / (done - first.done));
    bar.show(
      [bar.cells(done / size) ?? [], `${(done / 1e6).toFixed(0)}/${(size / 1e6).toFixed(0)} MB`, `${left} left`].flat(),
    );
  };
}
