import { defineOp, type Value } from "../../ir/value.js";
import { scalarOp } from "../../ops/core/leaves.js";
import { div } from "../../ops/elementwise/arithmetic.js";
import { permute, transposeOp } from "../../ops/movement/reshape.js";
import { productOp } from "../../ops/reductions/matmul.js";
import { forEachOp, type Pass, patterns } from "./patterns.js";

interface Fused {
  readonly transposed: readonly [a: boolean, b: boolean];
  readonly factor: number;
}

/** factor a b, for stacks of float32 matrices on the CPU. */
export const fusedProductOp = defineOp<Fused>({
  name: "fusedProduct",
  infer: (inputs, { transposed }) => productOp(inputs, transposed),
  lower: (onnx, { inputs, attributes: { transposed, factor } }) =>
    onnx.vendorNode("com.microsoft", "FusedMatMul", inputs, {
      transA: Number(transposed[0]),
      transB: Number(transposed[1]),
      alpha: { float: factor },
    }),
});

/**
 * Gives a stacked product the transposes and the constant factors around it, which its kernel applies for free. What
 * remains of such a transpose moves whole rows, and is ten times as fast as one that moves single elements.
 */
export const fuseProducts: Pass = patterns({
  matmul: (node) => {
    const transposed = productOp.attributesOf(node);
    if (!transposed || node.rank <= 2 || node.dtype !== "float32") return undefined;
    const [a, b] = node.inputs.map(withoutSwap);
    return fusedProductOp([a.value, b.value], {
      transposed: [transposed[0] !== a.swapped, transposed[1] !== b.swapped],
      factor: 1,
    });
  },
  /** (a b)ᵀ = bᵀ aᵀ */
  transpose: (node, isUsedOnce) => {
    const [[first], order] = [node.inputs, transposeOp.attributesOf(node)];
    const fused = fusedProductOp.attributesOf(first);
    if (!fused || order?.at(-1) !== node.rank - 2 || !isUsedOnce(0)) return undefined;
    const swapped = fusedProductOp(first.inputs.toReversed(), {
      ...fused,
      transposed: [!fused.transposed[1], !fused.transposed[0]],
    });
    return permute(
      swapped,
      order.map((axis) => (axis < node.rank - 2 ? axis : 2 * node.rank - 3 - axis)),
    );
  },
  ...forEachOp(["mul", "div"], (node, isUsedOnce) => {
    const [first, second] = node.inputs;
    const [fused, number] = [fusedProductOp.attributesOf(first), scalarOp.attributesOf(second)?.value];
    if (!fused || number === undefined || !isUsedOnce(0)) return undefined;
    const factor = Math.fround(fused.factor * (div.matches(node) ? 1 / number : number));
    return Number.isFinite(factor) && factor !== 0 ? fusedProductOp(first.inputs, { ...fused, factor }) : undefined;
  }),
});

function withoutSwap(x: Value): { value: Value; swapped: boolean } {
  const order = transposeOp.attributesOf(x);
  if (order?.at(-2) !== x.rank - 1) return { value: x, swapped: false };
  return { value: permute(x.inputs[0], order.toSpliced(-2, 2, order[x.rank - 1], x.rank - 1)), swapped: true };
}
