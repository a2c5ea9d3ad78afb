import { defineOp, type Value } from "../../ir/value.js";
import { add } from "../../ops/elementwise/arithmetic.js";
import { broadcastTo, transpose, transposeOp } from "../../ops/movement/reshape.js";
import { product, productOp } from "../../ops/reductions/matmul.js";
import { hintedCount, sameShape } from "../../types/shape.js";
import { type Pass, patterns } from "../passes/patterns.js";
import { Call, floats, MOST_RANK } from "./call.js";
import { packedOp, withWeight } from "./packed.js";

/** A float32 that is rounded to the nearest bfloat16. */
export const roundedOp = defineOp({
  name: "roundToBfloat16",
  elementwise: true,
  infer: ([x]) => x,
  lower: (onnx, { inputs: [x] }) => onnx.cast(onnx.cast(x, "bfloat16"), "float32"),
});

/** Mixed precision's casts there and back, as one op that fuses. */
export const joinRoundings: Pass = patterns({
  cast: ({ dtype, inputs: [narrow] }) => {
    const wide = narrow.op.name === "cast" && narrow.dtype === "bfloat16" ? narrow.inputs[0] : undefined;
    if (dtype !== "float32" || wide?.dtype !== "float32") return undefined;
    return roundedOp.matches(wide) ? wide : roundedOp([wide]);
  },
});

/** Of a matrix so large that copying it would be most of the work. The runtime has a kernel that reads it in place. */
function isMatrixByVector({ shape, inputs: [left, right] }: Value): boolean {
  return shape.length === 2 && shape.includes(1) && hintedCount((shape[0] === 1 ? right : left).shape) >= 2 ** 16;
}

/** With `hasBfloat16`, a product rounds its own operands, as it packs them for those instructions. */
export function takeProducts(hasBfloat16: boolean): Pass {
  return patterns({
    matmul: (node) => {
      const transposed = productOp.attributesOf(node);
      if (!transposed || node.dtype !== "float32" || node.rank > MOST_RANK) return undefined;
      const [left, right, term] = node.inputs;
      const isPacked = packedOp.matches(right) && node.rank === 2;
      if (isMatrixByVector(node) && !isPacked) {
        const [a, b] = [left, right].map((x) => (transposeOp.matches(x) ? x.inputs[0] : x));
        return product(a, b, [transposed[0] !== (a !== left), transposed[1] !== (b !== right)], term);
      }
      const inBfloat16 = hasBfloat16 && [left, right].every(roundedOp.matches);
      const [a, b] = [left, right].map((operand, side): Value => {
        const plain = inBfloat16 ? operand.inputs[0] : operand;
        const turned = transposed[side] ? transpose(plain, -2, -1) : plain;
        return broadcastTo(turned, [...node.shape.slice(0, -2), ...turned.shape.slice(-2)]);
      });
      const bias = term && sameShape(term.shape, node.shape.slice(-1)) ? term : undefined;
      const call = new Call()
        .shape(node.shape)
        .sizes(a.shape[a.rank - 1])
        .flags(inBfloat16)
        .view(a, "matrix")
        .flags(isPacked);
      const [result] = (isPacked ? withWeight(call.flags(transposed[1]), right) : call.view(b, "matrix"))
        .optional(bias)
        .flags(false)
        .run("product", [floats(node.shape)]);
      return term && !bias ? add(result, term) : result;
    },
  });
}
