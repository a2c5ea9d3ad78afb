import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { world } from "@nodegrad/distributed";
import { compile, ones, tensor, zeros } from "@nodegrad/tensor";
import { expect, test } from "vitest";
import { resultOf } from "../../../test-support/child.js";
import { expectError, expectRejection } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";

const joinWith = (env) =>
  resultOf(new URL("children/join.js", import.meta.url), [], { env: { ...process.env, ...env } });

test("a world of one changes nothing", async () => {
  const [job, x, value] = [world(), tensor([1, 2]), { list: [1, "a"], absent: undefined }];
  expect({ ...job }).toEqual({ rank: 0, size: 1, localRank: 0, localSize: 1 });
  job.allReduce([x]);
  job.broadcast([x]);
  job.barrier();
  await Promise.all([job.allReduceAsync([x]), job.broadcastAsync([x]), job.barrierAsync()]);
  expect(x.toArray()).toEqual([1, 2]);
  expect([job.allReduceNumbers([3]), await job.allReduceNumbersAsync(Float64Array.of(4))]).toEqual([[3], [4]]);
  expect([job.allGather(value), await job.allGatherAsync(null)]).toStrictEqual([[{ list: [1, "a"] }], [null]]);
});

test.each([
  ["no launcher", {}],
  ["a job of one", { OMPI_COMM_WORLD_SIZE: "1", PMIX_RANK: "0" }],
  ["a Slurm batch script", { SLURM_NTASKS: "4", SLURM_PROCID: "0" }],
])("with %s it loads no library", async (_, env) => {
  expect(await joinWith(env)).toMatchObject({ size: 1, libraries: [] });
});

test.runIf(process.platform === "linux").each([
  ["OMPI_COMM_WORLD_SIZE", /libmpi\.so\.40 .* apt install openmpi-bin/],
  ["PMI_SIZE", /libmpi\.so\.12 .* libmpich\.so\.12 .* apt install mpich/],
  ["PMI_PORT", /\(PMI_PORT=2\), but cannot load MPICH/],
  ["SLURM_STEP_NUM_TASKS", /libmpi\.so\.40 .* or MPICH's libmpi\.so\.12 .* LD_LIBRARY_PATH/],
  ["PMIX_RANK", /\(PMIX_RANK=2\), but cannot load/],
])("with %s and no library that loads, it is an error every time", async (variable, message) => {
  const folder = temporaryFolder();
  for (const name of ["libmpi.so.40", "libmpi.so.12", "libmpich.so.12"]) writeFileSync(join(folder, name), "");
  const failure = { code: "MPI_UNAVAILABLE", message: expect.stringMatching(message) };
  expect(await joinWith({ [variable]: "2", LD_LIBRARY_PATH: folder })).toMatchObject({ ...failure, second: failure });
});

const rows = zeros([4]);
const circle = {};
circle.self = circle;

test.each([
  [(job) => job.allReduce(rows), /allReduce: the tensors must be an array/],
  [(job) => job.broadcast([[1]]), /broadcast: expected a Tensor/],
  [(job) => job.allReduce([rows], { op: "mean" }), /op must be "sum", "max" or "min", but is "mean"/],
  [(job) => job.broadcast([rows], { root: 0 }), /unknown option "root"/],
  [(job) => job.broadcast([rows], { from: 1 }), /from must be a rank from 0 to 0, but is 1/],
  [(job) => job.allReduce([rows, rows.slice(1, 2)]), /tensors 0 and 1 share some of their elements/],
  [(job) => job.allReduceNumbers(1), /an array of numbers or a Float64Array/],
  [(job) => job.allReduceNumbers([1, true]), /value 1 must be a number, but is true/],
  [(job) => job.allGather(undefined), /the value must be JSON data/],
  [(job) => job.allGather({ loss: Number.NaN }), /the value at "loss" must be JSON data.* but is NaN/],
  [(job) => job.allGather([new Map()]), /but is a Map/],
  [(job) => job.allGather(circle), /circular/],
])("a bad argument is refused: %$", (call, message) => {
  expectError(() => call(world()), "INVALID_ARGUMENT", message);
});

test("a dtype that cannot be reduced is refused", async () => {
  const tensors = [rows, zeros([1], { dtype: "bool" })];
  await expectRejection(world().allReduceAsync(tensors), "DTYPE_MISMATCH", /tensor 1 is bool.* Cast it first/);
});

test.each([
  ["allReduce", [rows]],
  ["allReduceNumbers", [1]],
  ["broadcast", [rows]],
  ["allGather", 1],
  ["barrier", undefined],
])("%s is refused under a trace", (name, argument) => {
  const step = compile((x) => {
    world()[name](argument);
    return x;
  });
  expectError(() => step(ones([1])), "TRACED_VALUE", new RegExp(`^${name}: ranks cannot exchange`));
});
