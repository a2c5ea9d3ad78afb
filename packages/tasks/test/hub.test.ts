import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { inspect } from "node:util";
import { inspectModel } from "@nodegrad/tasks";
import { describe, expect, test, vi } from "vitest";
import { expectRejection } from "../../../test-support/expect.js";
import { build, node, port, stored } from "../../onnx/test/build.js";
import { findSource } from "../dist/backbone/source.js";
import { COMMIT, MODEL, mockHub, sendRange, serve, sha256 } from "./mock-hub.js";

const find = (name = "acme/tiny", listener = {}) => findSource("test", name, { say: () => {}, ...listener });
const fetched = async (name) => readFileSync((await find(name)).model);
const downloadsOf = ({ requests }, file = MODEL) => requests.filter(({ path }) => path.endsWith(`/${file}`));

function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** y = x a b, with each weight in a file of its own. */
function addLargeModel({ files }, locations) {
  const outside = (name, location) =>
    Object.assign(stored(name, [1, 1], [0]), {
      rawData: new Uint8Array(),
      floatData: [],
      dataLocation: 1,
      externalData: [{ key: "location", value: location }],
    });
  files[MODEL] = Buffer.from(
    build({
      inputs: [port("x", ["batch", 1])],
      outputs: [port("y", ["batch", 1])],
      initializers: [outside("a", locations[0]), outside("b", locations[1])],
      nodes: [node("MatMul", ["x", "a"], "h"), node("MatMul", ["h", "b"], "y")],
    }),
  );
  for (const [index, location] of locations.entries())
    files[`onnx/${location}`] = Buffer.from(Float32Array.of(2 + index).buffer);
}

test("a model is cached in Python's layout, and never asked for again", async () => {
  const hub = await mockHub();
  const [{ model }] = await Promise.all([find("acme/tiny@refs/pr/1"), find("acme/tiny@refs/pr/1")]);
  expect([model, readFileSync(model)]).toEqual([join(hub.root, "snapshots", COMMIT, MODEL), hub.bytes]);
  if (process.platform !== "win32") expect(readlinkSync(model)).toBe(`../../../blobs/${sha256(hub.bytes)}`);
  expect(readFileSync(join(hub.root, "refs/refs/pr/1"), "utf8")).toBe(COMMIT);
  expect([hub.requests[0].path, downloadsOf(hub).length]).toEqual(["/api/models/acme/tiny/revision/refs%2Fpr%2F1", 1]);

  hub.requests.length = 0;
  expect((await inspectModel("acme/tiny@refs/pr/1")).file).toBe(model);
  for (const name of ["models/lost.onnx", "acme/tiny@refs/../../x"])
    await expect(find(name)).rejects.toThrow(/no such file or folder\.$/);
  expect(hub.requests).toEqual([]);
});

test.each([
  ["HF_HOME", "~/hf", "hf/hub"],
  ["HF_HUB_CACHE", "$HOME/models", "models"],
  ["XDG_CACHE_HOME", "~/xdg", "xdg/huggingface/hub"],
])("%s=%s places the cache", async (name, value, place) => {
  const { home } = await mockHub();
  vi.stubEnv(name, value);
  vi.stubEnv("HF_HUB_DISABLE_SYMLINKS", "1");
  expect((await find()).folder).toBe(join(home, place, "models--acme--tiny/snapshots", COMMIT));
  expect(readdirSync(join(home, place, "models--acme--tiny/blobs"))).toEqual([]);
});

test("all the data that a model names is fetched, and nothing outside its folder", async () => {
  const hub = await mockHub();
  addLargeModel(hub, ["model.onnx.data", "part #2"]);
  expect((await inspectModel("acme/tiny")).parameters).toHaveLength(2);
  rmSync(hub.root, { recursive: true });
  addLargeModel(hub, ["model.onnx_data_1", "../../../escaped"]);
  await expectRejection(inspectModel("acme/tiny"), "BAD_FILE", "outside the model's folder");
  expect([downloadsOf(hub, "model.onnx_data_1").length, downloadsOf(hub, "escaped")]).toEqual([1, []]);
});

describe("a hub that fails", () => {
  test("is asked again at every stage, after the wait that it names", async () => {
    const [hub, said] = [await mockHub(), []];
    const refusals = [
      [429, { "retry-after": "0" }],
      [503, { "retry-after": new Date(0).toUTCString() }],
      [429, { ratelimit: '"api";r=0;t=0' }],
    ];
    hub.intercept = (path, _, response) => {
      const refusal = refusals[hub.requests.filter((request) => request.path === path).length - 1];
      return refusal && response.writeHead(...refusal).end();
    };
    expect(readFileSync((await find("acme/tiny", { say: (line) => said.push(line) })).model)).toEqual(hub.bytes);
    expect(said.filter((line) => line.includes("again in 0 s"))).toHaveLength(12);
  });

  test.each([
    ["0", 6, /status 503/],
    ["7200", 1, /wait of 120 minutes/],
  ])("with Retry-After %s for good is given up after %i", async (seconds, requests, message) => {
    const hub = await mockHub();
    hub.intercept = (_, __, response) => response.writeHead(503, { "retry-after": seconds }).end();
    await expectRejection(find(), "DOWNLOAD_FAILED", message);
    expect(hub.requests).toHaveLength(requests);
  });

  test("is not waited for once the run is stopped", async () => {
    const [hub, controller] = [await mockHub(), new AbortController()];
    hub.intercept = (_, __, response) => response.writeHead(429, { "retry-after": "500" }).end();
    const say = () => controller.abort(new Error("enough"));
    await expect(find("acme/tiny", { signal: controller.signal, say })).rejects.toThrow("enough");
  });

  test.each([true, false])("in mid-file is asked for the rest (it takes ranges: %s)", async (takesRanges) => {
    const hub = await mockHub();
    hub.intercept = (path, { headers }, response) => {
      if (!path.endsWith(MODEL) || (headers.range && takesRanges)) return false;
      return response.end(headers.range ? hub.bytes : hub.bytes.subarray(0, 100));
    };
    expect(await fetched()).toEqual(hub.bytes);
    expect(downloadsOf(hub).map(({ range }) => range)).toEqual([undefined, "bytes=100-"]);
  });

  test("by dropping the connection is asked again", async () => {
    const hub = await mockHub();
    hub.intercept = (path, { socket }, response) => {
      if (!path.endsWith(MODEL) || downloadsOf(hub).length > 1) return false;
      response
        .writeHead(200, { "content-length": hub.bytes.length })
        .write(hub.bytes.subarray(0, 100), () => socket.end());
      return true;
    };
    expect([await fetched(), downloadsOf(hub).length]).toEqual([hub.bytes, 2]);
  });

  test.each([true, false])("leaves a part for a later run (it is sound: %s)", async (isSound) => {
    const hub = await mockHub();
    put(
      join(hub.root, "blobs", `${sha256(hub.bytes)}.incomplete`),
      isSound ? hub.bytes.subarray(0, 50) : Buffer.alloc(50),
    );
    expect(await fetched()).toEqual(hub.bytes);
    expect(downloadsOf(hub).map(({ range }) => range)).toEqual(isSound ? ["bytes=50-"] : ["bytes=50-", undefined]);
  });

  test("by altering a file leaves nothing of it", async () => {
    const hub = await mockHub();
    hub.intercept = (path, _, response) => path.endsWith(MODEL) && response.end(Buffer.from(hub.bytes).reverse());
    await expectRejection(find(), "DOWNLOAD_FAILED", "wrong checksum");
    expect(readdirSync(join(hub.root, "blobs")).filter((name) => name.startsWith(sha256(hub.bytes)))).toEqual([]);
  });
});

describe("the token", () => {
  test("comes from the login's file, and goes to the hub alone", async () => {
    const [hub, elsewhere] = [await mockHub(), []];
    put(join(hub.home, ".cache/huggingface/token"), "hf_stored\r\n");
    const { host } = await serve((request, response) => {
      elsewhere.push(request.headers.authorization);
      sendRange(hub.bytes, request, response);
    });
    hub.intercept = (path, _, response) =>
      path.endsWith(MODEL) && response.writeHead(302, { location: `http://${host}/x` }).end();
    expect(await fetched()).toEqual(hub.bytes);
    expect([...new Set(hub.requests.map(({ authorization }) => authorization))]).toEqual(["Bearer hf_stored"]);
    expect(elsewhere).toEqual([undefined]);
  });

  test.each([
    ["", /401.*hf auth login.*HF_TOKEN/],
    ["hf_secret", /401.*token in HF_TOKEN is valid/],
    ["hf_secret\nmore", /token in HF_TOKEN has a space, a line break/],
  ])("%j is asked about, and never shown", async (token, message) => {
    const hub = await mockHub();
    vi.stubEnv("HF_TOKEN", token);
    hub.intercept = (_, __, response) => response.writeHead(401).end();
    const error = await find().catch((error) => error);
    expect([error.code, error.message]).toEqual(["DOWNLOAD_FAILED", expect.stringMatching(message)]);
    expect(inspect(error, { depth: 9 })).not.toContain("secret");
  });
});

test("requests go through the proxy, but not those to a host in NO_PROXY", async () => {
  const [hub, seen] = [await mockHub(), []];
  const { server, host } = await serve(({ url }, response) => seen.push(url) && response.writeHead(400).end());
  server.on("connect", ({ url }, socket) => seen.push(`CONNECT ${url}`) && socket.end("HTTP/1.1 403 No\r\n\r\n"));
  for (const scheme of ["https", "http"]) {
    vi.stubEnv(`${scheme.toUpperCase()}_PROXY`, host);
    vi.stubEnv("HF_ENDPOINT", `${scheme}://${hub.host}`);
    await expectRejection(find(), "DOWNLOAD_FAILED", /40[03]/);
  }
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  expect(await fetched()).toEqual(hub.bytes);
  expect(seen).toEqual([`CONNECT ${hub.host}`, expect.stringContaining(`http://${hub.host}/api/`)]);
});

describe.skipIf(process.platform === "win32")("a cache that Python filled", () => {
  /** Each file is a link to the repository's blob, and that to the blob which repositories share. */
  function fill({ root, files }, names, withTree) {
    const link = (path, target) => {
      mkdirSync(dirname(path), { recursive: true });
      symlinkSync(relative(dirname(path), target), path);
    };
    put(join(root, "refs/main"), COMMIT);
    for (const name of names) {
      const hash = sha256(files[name]);
      const shared = join(root, "../blobs", hash.slice(0, 2), hash);
      put(shared, files[name]);
      link(join(root, "blobs", hash), shared);
      link(join(root, "snapshots", COMMIT, name), join(root, "blobs", hash));
    }
    const listed = Object.fromEntries(Object.keys(files).map((name) => [name, {}]));
    if (withTree) put(join(root, "trees", `${COMMIT}.json`), JSON.stringify({ format_version: 1, files: listed }));
  }

  test("needs no request if it lists the files, and loads with its external data", async () => {
    const hub = await mockHub();
    addLargeModel(hub, ["model.onnx_data", "model.onnx_data_1"]);
    fill(hub, Object.keys(hub.files), true);
    expect([(await inspectModel("acme/tiny")).parameters.length, hub.requests]).toEqual([2, []]);
  });

  test.each(["offline", "down"])("is used as it is when the hub is %s", async (state) => {
    const [hub, warnings] = [await mockHub(), []];
    fill(hub, Object.keys(hub.files), false);
    if (state === "down") hub.stop();
    else vi.stubEnv("HF_HUB_OFFLINE", "True");
    const { model } = await find("acme/tiny", { warn: (message) => warnings.push(message) });
    expect([readFileSync(model), hub.requests, warnings]).toEqual([
      hub.bytes,
      [],
      [expect.stringContaining("tokenizer.json")],
    ]);
  });

  test("gets the files that it lacks, and no others", async () => {
    const hub = await mockHub();
    fill(hub, [MODEL], false);
    expect([existsSync(join((await find()).folder, "config.json")), downloadsOf(hub)]).toEqual([true, []]);
  });

  test("is refused offline if it lacks a file that is known to exist", async () => {
    const hub = await mockHub();
    vi.stubEnv("HF_HUB_OFFLINE", "1");
    await expectRejection(find(), "DOWNLOAD_FAILED", /lacks its onnx\/model.onnx.*HF_HUB_OFFLINE/);
    fill(hub, [MODEL], true);
    await expectRejection(find(), "DOWNLOAD_FAILED", /lacks config.json.*HF_HUB_OFFLINE/);
    expect(hub.requests).toEqual([]);
  });
});
