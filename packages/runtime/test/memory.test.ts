import { create, toBinary } from "@bufbuild/protobuf";
import { Memory, Session } from "@nodegrad/runtime";
import { allocateBytes, roomLeft } from "@nodegrad/runtime/internal";
import { ModelProtoSchema } from "onnx-buf";
import { expect, test } from "vitest";

const MIB = 2 ** 20;
const MACHINE = {
  "/proc/meminfo": "MemTotal: 8192000 kB\nMemAvailable:  4096000 kB\nSwapFree: 0 kB\n",
  "/proc/self/status": "VmSize:\t 1024000 kB\nRssAnon:\t  102400 kB\nVmSwap:\t 0 kB\n",
  "/proc/self/limits": "Max address space         unlimited            unlimited            bytes\n",
};
const V2 = { "/proc/self/cgroup": "0::/jobs/one\n", "/sys/fs/cgroup/jobs/one/memory.max": "max\n" };
const V1 = { "/proc/self/cgroup": "4:memory:/docker/abc\n" };

test.each([
  ["the machine", {}, 0, 4000],
  ["swap", { "/proc/meminfo": "MemAvailable: 1024 kB\nSwapFree: 2048 kB\n" }, 0, 3],
  ["the cache of ZFS", { "/proc/spl/kstat/zfs/arcstats": `c_max 4 1\nsize   4    ${10 * MIB}\n` }, 0, 4010],
  ["buffers that are not touched yet", {}, 600, 3500],
  ["a group without a limit", V2, 0, 4000],
  ["the group above", { ...V2, "/sys/fs/cgroup/jobs/memory.max": `${500 * MIB}\n` }, 0, 400],
  ["a container of version 1", { ...V1, "/sys/fs/cgroup/memory/memory.limit_in_bytes": `${300 * MIB}\n` }, 0, 200],
  ["ulimit -v", { "/proc/self/limits": `Max address space  ${1500 * MIB}  unlimited  bytes\n` }, 0, 500],
])("the room that is left follows %s", (_, files, buffered, room) => {
  expect(roomLeft((path) => ({ ...MACHINE, ...files })[path], buffered * MIB)).toBe(room * MIB);
});

test("a buffer that no machine has is refused with a code", () => {
  expect(() => allocateBytes("zeros", 2 ** 50)).toThrow(expect.objectContaining({ code: "OUT_OF_MEMORY" }));
});

test("so is one that the runtime asks for in mid-run, on this thread or another, and the session runs again", async () => {
  const info = (name, elemType) => ({ name, type: { value: { case: "tensorType", value: { elemType } } } });
  const graph = {
    name: "count",
    node: [
      { opType: "Expand", input: ["x", "size"], output: ["copies"] },
      { opType: "ReduceSum", input: ["copies"], output: ["y"] },
    ],
    input: [info("x", 1), info("size", 7)],
    output: [info("y", 1)],
  };
  const model = create(ModelProtoSchema, { irVersion: 8n, opsetImport: [{ version: 18n }], graph });
  const port = (name, elementType) => ({ name, elementType, shape: [1] });
  const ports = { inputs: [port("x", 1), port("size", 7)], outputs: [port("y", 1)] };
  const session = new Session(toBinary(ModelProtoSchema, model), ports);
  const sum = new Float32Array(1);
  const buffers = (size) => [[new Memory(Float32Array.of(2)), new Memory(BigInt64Array.of(size))], [new Memory(sum)]];
  const refusal = expect.objectContaining({ code: "OUT_OF_MEMORY" });
  expect(() => session.run(...buffers(2n ** 47n))).toThrow(refusal);
  await expect(session.start(...buffers(2n ** 47n)).finished()).rejects.toEqual(refusal);
  session.run(...buffers(3n));
  session.release();
  expect(sum[0]).toBe(6);
});
