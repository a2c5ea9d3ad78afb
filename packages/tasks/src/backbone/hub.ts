// Files go where Hugging Face's own clients keep them, so that one download serves all.
import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import {
  getHFHubCachePath,
  getRepoFolderName,
  HubApiError,
  type ListFileEntry,
  listFiles,
  modelInfo,
} from "@huggingface/hub";
import { writeAtomically } from "@nodegrad/base/internal";
import { NodegradError } from "@nodegrad/tensor";
import type { Context } from "../run/recipe.js";

export interface HubModel {
  readonly name: string;
  readonly revision: string;
  /** The first of these that the repository has is its model. */
  readonly models: readonly string[];
  /** Fetched too, where it has them. */
  readonly companions: readonly string[];
}

type Listener = Pick<Context, "say" | "signal">;

const COMMIT = /^[0-9a-f]{40}$/;
const MOST_BYTES = 8 * 2 ** 30;

/** The folder of a model's files. One that is whole in the cache is not looked up again. */
export async function snapshotOf(wanted: HubModel, listener: Listener): Promise<string> {
  const { name, revision, models, companions } = wanted;
  const root = join(getHFHubCachePath(), getRepoFolderName({ name, type: "model" }));
  const reference = join(root, "refs", revision);
  const known = existsSync(reference) ? (await readFile(reference, "utf8")).trim() : revision;
  const has = (file: string, place = "snapshots"): boolean => existsSync(join(root, place, known, file));
  const model = models.find((file) => has(file));
  if (model && [...companions, `${model}_data`].every((file) => has(file) || has(file, ".no_exist")))
    return join(root, "snapshots", known);

  const hubUrl = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  try {
    const commit = await fetchMissing(wanted, root, hubUrl, listener);
    if (commit !== revision) await writeAtomically(name, reference, [Buffer.from(commit)]);
    return join(root, "snapshots", commit);
  } catch (cause) {
    listener.signal?.throwIfAborted();
    if (cause instanceof NodegradError) throw cause;
    throw new NodegradError("DOWNLOAD_FAILED", name, explain(cause as Error, hubUrl), { cause });
  }
}

function explain(error: Error, hubUrl: string): string {
  if (error instanceof HubApiError && [401, 403, 404].includes(error.statusCode))
    return `there is no such file or folder, and ${hubUrl} answers ${error.statusCode} for a model of that name. If it is private or gated, set HF_TOKEN.`;
  const reason = error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message;
  return `it is not whole in the cache, and the download from ${hubUrl} failed (${reason}). Try again.`;
}

async function fetchMissing(
  wanted: HubModel,
  root: string,
  hubUrl: string,
  { say, signal }: Listener,
): Promise<string> {
  const { name, revision, models, companions } = wanted;
  const accessToken = process.env.HF_TOKEN || undefined;
  const access = { hubUrl, accessToken, fetch: ((url, init) => fetch(url, { ...init, signal })) as typeof fetch };
  const { sha: commit } = await modelInfo({ ...access, name, revision, additionalFields: ["sha"] });
  if (!COMMIT.test(commit)) throw new Error("the answer names no commit");
  const listed = new Map<string, ListFileEntry>();
  for await (const entry of listFiles({ ...access, repo: { name, type: "model" }, revision: commit, recursive: true }))
    listed.set(entry.path, entry);
  const model = models.find((file) => listed.has(file));
  if (!model) {
    const problem = `this repository has no ${models.join(" or ")}. Name an ONNX export, such as those of Xenova and onnx-community.`;
    throw new NodegradError("UNSUPPORTED", name, problem);
  }
  for (const file of [...companions, model, `${model}_data`]) {
    const [entry, path] = [listed.get(file), join(root, "snapshots", commit, file)];
    if (!entry) await writeAtomically(name, join(root, ".no_exist", commit, file), []);
    if (!entry || existsSync(path)) continue;
    if (entry.size > MOST_BYTES) throw new NodegradError("TOO_LARGE", name, `${file} is over 8 GiB, the limit.`);
    say(`Downloading ${file} (${(entry.size / 1e6).toFixed(1)} MB) of ${name}…`);
    const headers = accessToken ? { authorization: `Bearer ${accessToken}` } : undefined;
    await keep(await fetch(`${hubUrl}/${name}/resolve/${commit}/${file}`, { headers, signal }), entry, path);
  }
  return commit;
}

/** The library's own download takes a short body for a whole one. This gives a file its name once its hash is right. */
async function keep({ ok, status, body, url }: Response, entry: ListFileEntry, path: string): Promise<void> {
  if (!ok || !body) throw new HubApiError(url, status, undefined, `status ${status} for ${entry.path}`);
  const hash = entry.lfs ? createHash("sha256") : createHash("sha1").update(`blob ${entry.size}\0`);
  const partial = `${path}.${randomUUID()}.incomplete`;
  let received = 0;
  async function* counted(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    for await (const chunk of chunks) {
      received += chunk.length;
      if (received > entry.size) throw new Error(`${entry.path} is longer than the ${entry.size} bytes listed`);
      hash.update(chunk);
      yield chunk;
    }
  }
  try {
    await mkdir(dirname(path), { recursive: true });
    await pipeline(counted(body), createWriteStream(partial, { flush: true }));
    if (received < entry.size) throw new Error(`${entry.path} was cut off at ${received} of ${entry.size} bytes`);
    if (hash.digest("hex") !== (entry.lfs?.oid ?? entry.oid)) throw new Error(`${entry.path} has the wrong checksum`);
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
