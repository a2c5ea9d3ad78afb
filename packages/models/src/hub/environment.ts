// The variables that Python's huggingface_hub reads, with its meanings, so that one setup serves both.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

const { env } = process;
const TIMEOUT_SECONDS = 30;

export function isOn(name: string): boolean {
  return /^(1|on|yes|true)$/i.test(env[name] ?? "");
}

/** A Dockerfile or an .env file leaves `~` and `$HOME` as they were typed. */
function expanded(path: string): string {
  const atHome = path.replace(/^~(?=$|[\\/])/, () => homedir());
  return resolve(atHome.replaceAll(/\$(\w+)|\$\{(\w+)\}/g, (typed, bare, braced) => env[bare ?? braced] ?? typed));
}

function home(): string {
  return expanded(env.HF_HOME || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface"));
}

export function cacheFolder(): string {
  const named = env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE;
  return named ? expanded(named) : join(home(), "hub");
}

export function endpoint(): string {
  return (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
}

/** The variable that forbids requests, if one does. */
export function offlineSwitch(): string | undefined {
  const name = env.HF_HUB_OFFLINE ? "HF_HUB_OFFLINE" : "TRANSFORMERS_OFFLINE";
  return isOn(name) ? name : undefined;
}

/** How long the hub may stay silent. */
export function timeoutMilliseconds(): number {
  const seconds = Number(env.HF_HUB_DOWNLOAD_TIMEOUT);
  return Math.min(Math.ceil(1000 * (seconds > 0 ? seconds : TIMEOUT_SECONDS)), 2 ** 31 - 1);
}

export function proxyFor(scheme: "http" | "https"): string {
  const names = [`${scheme}_proxy`, "all_proxy"].flatMap((name) => [name, name.toUpperCase()]);
  const proxy = names.map((name) => env[name]?.trim()).find(Boolean) ?? "";
  return proxy === "" || proxy.includes("://") ? proxy : `http://${proxy}`;
}

export interface Token {
  readonly secret: string;
  /** A variable or a file, which a message may name. */
  readonly from: string;
}

export function findToken(): Token | undefined {
  if (isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return undefined;
  for (const from of ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"]) {
    const secret = env[from]?.trim();
    if (secret) return { secret, from };
  }
  const from = env.HF_TOKEN_PATH ? expanded(env.HF_TOKEN_PATH) : join(home(), "token");
  try {
    const secret = readFileSync(from, "utf8").trim();
    return secret ? { secret, from } : undefined;
  } catch {
    // On a shared HF_HOME the file may be someone else's. Public models need no token.
    return undefined;
  }
}
