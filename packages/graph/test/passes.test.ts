import { check, ops, symbolicAxis } from "@nodegrad/graph/internal";
import { expect, test } from "vitest";
import { blockSums } from "../dist/compiler/passes/block-sums.js";
import { enforceChecks } from "../dist/compiler/passes/enforce-checks.js";
import { narrowProducts, widenProducts } from "../dist/compiler/passes/mixed-precision.js";
import { rectifyPools } from "../dist/compiler/passes/rectify-pools.js";
import { answerEmpties, dropMarkers, shareCommonNodes } from "../dist/compiler/passes/simplify.js";
import { unfoldFloat64 } from "../dist/compiler/passes/unfold.js";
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

test("a long sum is taken in stages", () => {
  rewrites(
    blockSums(),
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
    blockSums(),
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
  expect(opsIn(blockSums()([total(2 ** 20)]))).toEqual(["reshape", "cast", "sum", "cast"]);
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

test("a float64 convolution becomes a product, and a float32 one stays", () => {
  const convolved = (dtype) => ops.conv(2, of(dtype, 8, 1, 4, 4), of(dtype, 2, 1, 3, 3), undefined, {});
  expect(opsIn(convolved("float64"))).toEqual(["conv2d"]);
  const names = opsIn(unfoldFloat64([convolved("float64")]));
  expect([names.includes("conv2d"), names.includes("matmul")]).toEqual([false, true]);
  leavesAlone(unfoldFloat64, convolved("float32"));
});

test("a max pool learns that only a ReLU reads it", () => {
  const pooled = ops.maxPool(floats(1, 1, 4, 4), 2, 2);
  const isRectified = (...roots) => rectifyPools(roots)[0].inputs[0].attributes.rectified;
  expect([isRectified(ops.relu(pooled)), isRectified(ops.relu(pooled), pooled)]).toEqual([true, false]);
});
