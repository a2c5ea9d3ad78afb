import { check, ops, symbolicAxis } from "@nodegrad/graph/internal";
import { expect, test } from "vitest";
import { batchLast, unfoldFloat64 } from "../dist/compiler/convolutions/batch-last.js";
import { fuseRows } from "../dist/compiler/convolutions/fuse-rows.js";
import { divide, shard } from "../dist/compiler/partition/shard.js";
import { blockSums } from "../dist/compiler/passes/block-sums.js";
import { enforceChecks } from "../dist/compiler/passes/enforce-checks.js";
import { fuseClips } from "../dist/compiler/passes/fuse-clips.js";
import { fuseProducts } from "../dist/compiler/passes/fuse-products.js";
import { fuseSums } from "../dist/compiler/passes/fuse-sums.js";
import { narrowProducts, widenProducts } from "../dist/compiler/passes/mixed-precision.js";
import { multiplyMasks } from "../dist/compiler/passes/multiply-masks.js";
import { rectifyPools } from "../dist/compiler/passes/rectify-pools.js";
import { answerEmpties, dropMarkers, shareCommonNodes } from "../dist/compiler/passes/simplify.js";
import { gatherSparseScatters } from "../dist/compiler/passes/sparse-scatter.js";
import { maskGradient } from "../dist/ops/elementwise/compare.js";
import { scatterSlices } from "../dist/ops/movement/indexing.js";
import { expectGraph, floats, of, opsIn } from "./graphs.js";

function rewrites(pass, roots, before, after) {
  expectGraph(roots, before);
  expectGraph(pass([roots].flat()), after);
}

function leavesAlone(pass, ...roots) {
  expect(pass(roots).every((root, index) => root === roots[index])).toBe(true);
}

test("markers are dropped", () => {
  rewrites(
    dropMarkers,
    ops.neg(ops.stopGradient(floats(2))),
    `%0 = input : float32 [2]
     %1 = stopGradient(%0) : float32 [2]
     %2 = neg(%1) : float32 [2]
     return %2`,
    `%0 = input : float32 [2]
     %1 = neg(%0) : float32 [2]
     return %1`,
  );
});

test("equal nodes are computed once", () => {
  const x = floats(2);
  rewrites(
    shareCommonNodes,
    [ops.mul(x, 3), ops.mul(x, 3)],
    `%0 = input : float32 [2]
     %1 = mul(%0, 3) : float32 [2]
     %2 = mul(%0, 3) : float32 [2]
     return %1, %2`,
    `%0 = input : float32 [2]
     %1 = mul(%0, 3) : float32 [2]
     return %1, %1`,
  );
});

test("a product of empty operands is zeros", () => {
  rewrites(
    answerEmpties,
    ops.matmul(floats(2, 0), floats(0, 3)),
    `%0 = input : float32 [2, 0]
     %1 = input : float32 [0, 3]
     %2 = matmul(%0, %1) [false,false] : float32 [2, 3]
     return %2`,
    `%0 = broadcastTo(0) : float32 [2, 3]
     return %0`,
  );
});

test("two constant bounds become a clip, unless they cross", () => {
  const clamped = (low, high) => ops.minimum(ops.maximum(floats(2), low), high);
  rewrites(
    fuseClips,
    clamped(0, 6),
    `%0 = input : float32 [2]
     %1 = maximum(%0, 0) : float32 [2]
     %2 = minimum(%1, 6) : float32 [2]
     return %2`,
    `%0 = input : float32 [2]
     %1 = clip(%0, 0, 6) : float32 [2]
     return %1`,
  );
  leavesAlone(fuseClips, clamped(6, 0));
});

test("a sum drops its own axes, unless it is also needed with them", () => {
  const total = ops.sum(floats(2, 3), 0);
  rewrites(
    fuseSums,
    total,
    `%0 = input : float32 [2, 3]
     %1 = sum(%0) [0] : float32 [1, 3]
     %2 = reshape(%1) : float32 [3]
     return %2`,
    `%0 = input : float32 [2, 3]
     %1 = droppingSum(%0) [0] : float32 [3]
     return %1`,
  );
  leavesAlone(fuseSums, total, total.inputs[0]);
});

test("a stacked product takes in a transpose and a factor", () => {
  rewrites(
    fuseProducts,
    ops.div(ops.matmul(floats(2, 3, 4), ops.transpose(floats(2, 5, 4), 1, 2)), 4),
    `%0 = input : float32 [2, 3, 4]
     %1 = input : float32 [2, 5, 4]
     %2 = transpose(%1) [0,2,1] : float32 [2, 4, 5]
     %3 = matmul(%0, %2) [false,false] : float32 [2, 3, 5]
     %4 = div(%3, 4) : float32 [2, 3, 5]
     return %4`,
    `%0 = input : float32 [2, 3, 4]
     %1 = input : float32 [2, 5, 4]
     %2 = fusedProduct(%0, %1) {transposed:[false,true],factor:0.25} : float32 [2, 3, 5]
     return %2`,
  );
});

test("a gradient is masked by multiplying, unless it may be infinite", () => {
  rewrites(
    multiplyMasks,
    maskGradient(floats(2), of("bool", 2)),
    `%0 = input : bool [2]
     %1 = input : float32 [2]
     %2 = maskGradient(%0, %1) : float32 [2]
     return %2`,
    `%0 = input : float32 [2]
     %1 = input : bool [2]
     %2 = cast(%1) : float32 [2]
     %3 = mul(%0, %2) : float32 [2]
     return %3`,
  );
  leavesAlone(multiplyMasks, maskGradient(ops.div(1, floats(2)), of("bool", 2)));
});

test("a long sum is taken in stages", () => {
  rewrites(
    blockSums,
    ops.sum(floats(8192), 0, { keepDims: true }),
    `%0 = input : float32 [8192]
     %1 = sum(%0) [0] : float32 [1]
     return %1`,
    `%0 = input : float32 [8192]
     %1 = reshape(%0) : float32 [8, 1024]
     %2 = sum(%1) [1] : float32 [8, 1]
     %3 = reshape(%2) : float32 [8]
     %4 = sum(%3) [0] : float32 [1]
     return %4`,
  );
});

test("a sum over a symbolic axis is staged by its factors, or else is taken in float64", () => {
  const total = (bound) =>
    ops.sum(ops.flatten(floats(16, symbolicAxis({ name: "n", example: 5, bound })), 0), 0, { keepDims: true });
  rewrites(
    blockSums,
    total(1024),
    `%0 = input : float32 [16, n]
     %1 = reshape(%0) : float32 [16*n]
     %2 = sum(%1) [0] : float32 [1]
     return %2`,
    `%0 = input : float32 [16, n]
     %1 = reshape(%0) : float32 [n, 16]
     %2 = sum(%1) [0] : float32 [1, 16]
     %3 = sum(%2) [1] : float32 [1, 1]
     %4 = reshape(%3) : float32 [1]
     return %4`,
  );
  expect(opsIn(blockSums([total(2 ** 20)]))).toEqual(["reshape", "cast", "sum", "cast"]);
});

test("mixed precision rounds around a product, whose kernel is then widened where there is none", () => {
  const product = ops.matmul(floats(2, 3), floats(3, 4));
  const narrowed = narrowProducts("float16")([product]);
  expectGraph(
    narrowed,
    `%0 = input : float32 [2, 3]
     %1 = cast(%0) : float16 [2, 3]
     %2 = input : float32 [3, 4]
     %3 = cast(%2) : float16 [3, 4]
     %4 = matmul(%1, %3) [false,false] : float16 [2, 4]
     %5 = cast(%4) : float32 [2, 4]
     return %5`,
  );
  expect(opsIn(widenProducts()(narrowed))).toEqual(["cast", "cast", "cast", "cast", "matmul", "cast", "cast"]);
  leavesAlone(
    widenProducts(() => true),
    ...narrowed,
  );
});

test("a few rows added to a long table are gathered from a short one", () => {
  const added = (height) => scatterSlices(ops.full([height, 2], 0, "float32"), 0, of("int32", 3), floats(3, 2));
  const [gathered] = gatherSparseScatters([added(100)]);
  expect([gathered.op.name, gathered.shape, gathered.inputs[0].shape]).toEqual(["indexSelect", [100, 2], [4, 2]]);
  leavesAlone(gatherSparseScatters, added(8));
});

test("in an export, a check becomes a node that fails", () => {
  const checked = check(of("int32", 2), of("bool", 2), { code: "INDEX_OUT_OF_RANGE", where: "look", problem: "" });
  expectGraph(
    enforceChecks([checked]),
    `%0 = input : int32 [2]
     %1 = input : bool [2]
     %2 = zerosOrRefusal(%1) "look_INDEX_OUT_OF_RANGE" : int32 [2]
     %3 = add(%0, %2) : int32 [2]
     return %3`,
  );
});

test("a float64 convolution becomes a product, and a float32 one stays where nothing trains", () => {
  const convolved = (dtype) => ops.conv(2, of(dtype, 8, 1, 4, 4), of(dtype, 2, 1, 3, 3), undefined, {});
  expect(opsIn(convolved("float64"))).toEqual(["conv2d"]);
  const names = opsIn(unfoldFloat64([convolved("float64")]));
  expect([names.includes("conv2d"), names.includes("matmul")]).toEqual([false, true]);
  leavesAlone(batchLast(), convolved("float32"));
});

test("an op on batch-last images is done before they are transposed back", () => {
  rewrites(
    batchLast(),
    ops.tanh(ops.permute(floats(2, 3, 4, 8), [3, 0, 1, 2])),
    `%0 = input : float32 [2, 3, 4, 8]
     %1 = transpose(%0) [3,0,1,2] : float32 [8, 2, 3, 4]
     %2 = tanh(%1) : float32 [8, 2, 3, 4]
     return %2`,
    `%0 = input : float32 [2, 3, 4, 8]
     %1 = tanh(%0) : float32 [2, 3, 4, 8]
     %2 = transpose(%1) [3,0,1,2] : float32 [8, 2, 3, 4]
     return %2`,
  );
});

test("a max pool learns that only a ReLU reads it", () => {
  const pooled = ops.maxPool(floats(1, 1, 4, 4), 2, 2);
  const isRectified = (...roots) => rectifyPools(roots)[0].inputs[0].attributes.rectified;
  expect([isRectified(ops.relu(pooled)), isRectified(ops.relu(pooled), pooled)]).toEqual([true, false]);
});

test("a scale and a shift for each long row are one kernel", () => {
  const affine = (length) => ops.add(ops.mul(floats(2, length), floats(2, 1)), floats(2, 1));
  expect(opsIn(fuseRows([affine(256)], 8)).filter((name) => ["mul", "add"].includes(name))).toEqual([]);
  leavesAlone((roots) => fuseRows(roots, 8), affine(16));
});

test("shards take their samples of a product, and their sums are added afterwards", () => {
  const x = floats(4, 3);
  const roots = [ops.sum(ops.matmul(x, floats(3, 2)), 0, { keepDims: true })];
  const shards = shard(roots, divide(roots, [x], 2), 2);
  expectGraph(
    shards.results,
    `%0 = input : float32 [4, 3]
     %1 = reshape(%0) : float32 [2, 2, 3]
     %2 = input : int32 []
     %3 = indexSelect(%1, %2) 0 : float32 [2, 3]
     %4 = input : float32 [3, 2]
     %5 = matmul(%3, %4) [false,false] : float32 [2, 2]
     %6 = sum(%5) [0] : float32 [1, 2]
     return %6`,
  );
  expectGraph(
    shards.roots,
    `%0 = input : float32 [1, 2]
     %1 = input : float32 [1, 2]
     %2 = add(%0, %1) : float32 [1, 2]
     return %2`,
  );
});
