import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { temporaryFolder } from "../../../test-support/folder.js";
import { writeImageModel } from "./tiny.js";

export const COMMIT = "a".repeat(40);
export const MODEL = "onnx/model.onnx";
export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

export async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  return { server, stop, host: `127.0.0.1:${server.address().port}` };
}

export function sendRange(bytes, { headers }, response) {
  const start = Number(/\d+/.exec(headers.range ?? "0")[0]);
  const range = { "content-range": `bytes ${start}-${bytes.length - 1}/${bytes.length}` };
  response.writeHead(start ? 206 : 200, start ? range : {}).end(bytes.subarray(start));
}

function entryOf([path, bytes]) {
  const oid = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  return {
    type: "file",
    path,
    size: bytes.length,
    oid,
    lfs: path.endsWith(".json") ? undefined : { oid: sha256(bytes) },
  };
}

/** A hub with the model acme/tiny, and an empty home. `intercept` answers first, if it returns something. */
export async function mockHub() {
  const bytes = readFileSync(await writeImageModel(join(temporaryFolder(), "model.onnx")));
  const files = { [MODEL]: bytes, "config.json": Buffer.from("{}") };
  const hub = { bytes, files, requests: [], home: temporaryFolder(), intercept: () => {} };
  const { host, stop } = await serve((request, response) => {
    const path = new URL(request.url, "http://hub").pathname;
    hub.requests.push({ path, ...request.headers });
    if (hub.intercept(path, request, response)) return;
    const file = files[decodeURIComponent(path.replace(`/acme/tiny/resolve/${COMMIT}/`, ""))];
    if (file) sendRange(file, request, response);
    else if (/^\/api\/models\/acme\/tiny\/revision\/[^/]+$/.test(path)) response.end(JSON.stringify({ sha: COMMIT }));
    else if (path.endsWith(`/tree/${COMMIT}`)) response.end(JSON.stringify(Object.entries(files).map(entryOf)));
    else response.writeHead(404).end();
  });
  for (const name of Object.keys(process.env))
    if (/^(HF_|HUGGING|TRANSFORMERS_|XDG_CACHE)|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, hub.home);
  vi.stubEnv("HF_ENDPOINT", `http://${host}/`);
  onTestFinished(() => void vi.unstubAllEnvs());
  return Object.assign(hub, { host, stop, root: join(hub.home, ".cache/huggingface/hub/models--acme--tiny") });
}
