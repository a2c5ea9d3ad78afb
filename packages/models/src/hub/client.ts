import { setTimeout } from "node:timers/promises";
import { type ListFileEntry, listFiles, modelInfo } from "@huggingface/hub";
import { NodegradError } from "@nodegrad/base/internal";
import { EnvHttpProxyAgent, fetch, type Headers, type Response } from "undici";
import { COMMIT } from "./cache.js";
import { endpoint, findToken, proxyFor, timeoutMilliseconds } from "./environment.js";

const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];
/** What a connection that may work next time fails with. */
const PASSING_CODE = /^(ECONN|ETIMEDOUT|EPIPE|EAI_AGAIN|UND_ERR_(SOCKET|\w+_TIMEOUT|RES_CONTENT_LENGTH_MISMATCH))/;
const RETRIES = 5;
const FIRST_PAUSE_SECONDS = 0.5;
/** The hub counts requests over five minutes. */
const LONGEST_PAUSE_SECONDS = 600;

/** A failure that another try may not meet. `seconds` is how long to wait first, if that is known. */
export class Passing extends Error {
  readonly seconds: number | undefined;

  constructor(message: string, seconds?: number) {
    super(message);
    this.seconds = seconds;
  }
}

function isPassing(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { code = "" } = error as NodeJS.ErrnoException;
  return error instanceof Passing || PASSING_CODE.test(code) || isPassing(error.cause);
}

export function reasonOf(error: Error): string {
  return error.cause instanceof Error ? reasonOf(error.cause) : error.message || `${(error as { code?: string }).code}`;
}

/** Retry-After has seconds or a date. The hub's own RateLimit has `t=` and the seconds until the count starts anew. */
function pauseAskedBy(status: number, headers: Headers): number | undefined {
  const reset = status === 429 ? /\bt=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1] : undefined;
  const asked = headers.get("retry-after") ?? reset ?? "";
  const seconds = /^[\d.]+$/.test(asked) ? Number(asked) : (Date.parse(asked) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}

export interface Patience {
  readonly signal: AbortSignal | undefined;
  /** Whether to try again where no answer came at all. */
  readonly awaitsNetwork: boolean;
  say(line: string): void;
}

/** Requests about one model. Close it afterwards. */
export class HubClient {
  readonly #name: string;
  readonly #hubUrl = endpoint();
  readonly #token = findToken();
  readonly #dispatcher = new EnvHttpProxyAgent({
    httpProxy: proxyFor("http"),
    httpsProxy: proxyFor("https"),
    // Proxies commonly allow a tunnel to port 443 alone.
    proxyTunnel: false,
    headersTimeout: timeoutMilliseconds(),
    bodyTimeout: timeoutMilliseconds(),
  });

  constructor(name: string) {
    this.#name = name;
  }

  async commitOf(revision: string, patience: Patience): Promise<string> {
    const request = { ...this.#access(patience), name: this.#name, revision };
    const { sha } = await retrying(patience, () => modelInfo({ ...request, additionalFields: ["sha"] }));
    if (COMMIT.test(sha)) return sha;
    throw new Error("the answer names no commit");
  }

  filesAt(commit: string, patience: Patience): Promise<Map<string, ListFileEntry>> {
    const request = { ...this.#access(patience), revision: commit, recursive: true };
    return retrying(patience, async () => {
      const files = new Map<string, ListFileEntry>();
      for await (const entry of listFiles({ ...request, repo: { name: this.#name, type: "model" } }))
        if (entry.type !== "directory") files.set(entry.path, entry);
      return files;
    });
  }

  /** Asks for a file from byte `offset` on. A server may send all of it instead. */
  file(commit: string, path: string, offset: number, signal: AbortSignal | undefined): Promise<Response> {
    const url = `${this.#hubUrl}/${this.#name}/resolve/${commit}/${path.split("/").map(encodeURIComponent).join("/")}`;
    return this.#get(url, signal, { "accept-encoding": "identity", ...(offset > 0 && { range: `bytes=${offset}-` }) });
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  #access({ signal }: Patience): { hubUrl: string; fetch: typeof globalThis.fetch } {
    const get = (url: string): Promise<unknown> => this.#get(url, signal, { accept: "application/json" });
    return { hubUrl: this.#hubUrl, fetch: get as typeof globalThis.fetch };
  }

  /** Only the hub gets the token. `fetch` drops it at a redirect to another origin. */
  async #get(url: string, signal: AbortSignal | undefined, headers: Record<string, string>): Promise<Response> {
    const token = new URL(url).origin === new URL(this.#hubUrl).origin ? this.#token : undefined;
    // `fetch` would refuse it too, but would quote it.
    if (token && /[^!-~]/.test(token.secret))
      throw this.#failure(`the token in ${token.from} has a space, a line break or a letter that no token has.`);
    const authorization = token && { authorization: `Bearer ${token.secret}` };
    const response = await fetch(url, {
      headers: { ...headers, ...authorization },
      signal,
      dispatcher: this.#dispatcher,
    });
    const { ok, status } = response;
    if (ok || status === 416) return response;
    await response.body?.cancel().catch(() => {});
    if (PASSING_STATUSES.includes(status))
      throw new Passing(`status ${status}`, pauseAskedBy(status, response.headers));
    if (![401, 403, 404].includes(status) || new URL(response.url).origin !== new URL(url).origin)
      throw new Error(`status ${status} from ${new URL(response.url).host}`);
    const advice = token
      ? `Check the name, and that the token in ${token.from} is valid and may read it.`
      : "If it is private or gated, run `hf auth login` or set HF_TOKEN.";
    const what = response.headers.get("x-error-code") === "RevisionNotFound" ? "that revision" : "a model of that name";
    throw this.#failure(
      `there is no such file or folder, and ${this.#hubUrl} answers ${status} for ${what}. ${advice}`,
    );
  }

  #failure(problem: string): NodegradError {
    return new NodegradError("DOWNLOAD_FAILED", this.#name, problem);
  }
}

/** `progress` tells how far the work has come. A try that got further than any before it is not counted. */
export async function retrying<T>(
  { signal, awaitsNetwork, say }: Patience,
  work: () => Promise<T>,
  progress = (): number => 0,
): Promise<T> {
  let [failures, furthest] = [0, progress()];
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (signal?.aborted || !(awaitsNetwork ? isPassing(error) : error instanceof Passing)) throw error;
      if (progress() > furthest) {
        [failures, furthest] = [0, progress()];
        continue;
      }
      const seconds = (error as Passing).seconds ?? FIRST_PAUSE_SECONDS * 2 ** failures;
      const reason = reasonOf(error as Error);
      if (seconds > LONGEST_PAUSE_SECONDS)
        throw new Error(`${reason}, with a wait of ${Math.ceil(seconds / 60)} minutes`);
      if (++failures > RETRIES) throw error;
      say(`The hub failed (${reason}). Trying again in ${Math.ceil(seconds)} s…`);
      await setTimeout(1000 * seconds, undefined, { signal });
    }
  }
}
