// The pretrained models' tests hold these against transformers. Here are their formulas and their errors.
import { DropPath, GatedFeedForward, GroupedQueryAttention, RotaryEmbedding } from "@nodegrad/layers";
import { manualSeed, ones, randn, tensor } from "@nodegrad/tensor";
import { expect, test } from "vitest";
import { expectClose, expectError } from "../../../test-support/expect.js";

test("a rotary embedding turns feature i with feature i + half, and leaves the rest", () => {
  const turned = new RotaryEmbedding(4, { base: 100 }).forward(tensor([[[[1, 0, 0, 2, 7]]]]), tensor([3n]));
  expectClose(turned, tensor([[[[Math.cos(3), -2 * Math.sin(0.3), Math.sin(3), 2 * Math.cos(0.3), 7]]]]));
});

test("attention with a rotary embedding sees only distances, and nothing beyond its window", () => {
  manualSeed(1);
  const layer = new GroupedQueryAttention(12, 4, {
    groups: 2,
    headSize: 6,
    causal: true,
    window: 3,
    rotary: new RotaryEmbedding(6),
  });
  const x = randn([2, 7, 12]);
  expectClose(layer.forward(x).select(1, -1), layer.forward(x.narrow(1, 4, 3)).select(1, -1));
  expect(layer.k_proj.weight.shape).toEqual([12, 12]);
});

test("a gated feed-forward layer is down(silu(gate x) × up x)", () => {
  const layer = new GatedFeedForward(1, 1).loadState({
    "gate_proj.weight": tensor([[2]]),
    "up_proj.weight": tensor([[3]]),
    "down_proj.weight": tensor([[5]]),
  });
  expect(layer.forward(tensor([1])).item()).toBeCloseTo((5 * 3 * 2) / (1 + Math.exp(-2)), 5);
});

test("DropPath drops whole samples", () => {
  manualSeed(1);
  const rows = new DropPath(0.5)
    .forward(ones([40, 2, 2]))
    .flatten(1)
    .toArray();
  expect([...new Set(rows.map(String))].sort()).toEqual(["0,0,0,0", "2,2,2,2"]);
});

test.each([
  [() => new RotaryEmbedding(5), /even/],
  [
    () => new RotaryEmbedding(4, { scaling: { type: "llama3", factor: 2, originalLength: 8 } }),
    /scaling.lowFrequencyFactor/,
  ],
  [() => new GroupedQueryAttention(12, 4, { groups: 3 }), /divisor of the 4 heads/],
  [() => new GroupedQueryAttention(12, 4, { rotary: new RotaryEmbedding(4) }), /at most 3 features/],
])("bad settings %# are named", (make, message) => expectError(make, "INVALID_ARGUMENT", message));
