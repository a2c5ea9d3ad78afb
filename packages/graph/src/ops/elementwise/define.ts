import { defineOp, type Op, type OpFunction, type Value } from "../../ir/value.js";
import type { DType, Kind } from "../../types/dtypes.js";
import { broadcastShapes } from "../../types/shape.js";
import { type Operand, promote } from "../core/promotion.js";

interface Definition extends Pick<Op<undefined>, "gradient"> {
  /** The name of an ONNX op, or a lowering of its own. */
  readonly onnx: string | NonNullable<Op<undefined>["lower"]>;
  /** Operands of a lower kind are promoted to this one. */
  readonly atLeast?: Kind;
  /** The result's dtype, if it is not the operands'. */
  readonly result?: DType;
}

type Elementwise<Operands extends Operand[]> = ((...operands: Operands) => Value) &
  Pick<OpFunction<undefined>, "matches">;

/** An op with promotion and broadcasting. */
function defineElementwise(name: string, definition: Definition): Elementwise<Operand[]> {
  const { onnx: lowering, atLeast, result, gradient } = definition;
  const op = defineOp({
    name,
    elementwise: true,
    infer: (inputs) => ({
      shape: broadcastShapes(
        name,
        inputs.map(({ shape }) => shape),
      ),
      dtype: result ?? inputs[0].dtype,
    }),
    lower: typeof lowering === "string" ? (onnx, node) => onnx.arithmetic(lowering, node.inputs, result) : lowering,
    gradient,
  });
  return Object.assign((...operands: Operand[]) => op(promote(name, operands, atLeast)), { matches: op.matches });
}

export function defineUnary(name: string, definition: Definition): Elementwise<[x: Operand]> {
  return defineElementwise(name, definition);
}

export function defineBinary(name: string, definition: Definition): Elementwise<[a: Operand, b: Operand]> {
  return defineElementwise(name, definition);
}
