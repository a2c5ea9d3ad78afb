// A group that reads a product's result runs inside that product, as c/products/epilogue.c describes.
import { withOrigin } from "../../ir/origin.js";
import { resultOp, type Value } from "../../ir/value.js";
import { hintOf, sameDim } from "../../types/dim.js";
import { sizeOf } from "../../types/shape.js";
import { Call, KERNEL_OPS } from "../kernels/call.js";
import { type Leaf, wholeLeaf } from "./members.js";
import type { Program } from "./program.js";
import { type Cuts, joinCuts, stridesOf } from "./space.js";

/** The interpreter is called for each row, which a narrow one does not repay. */
const LEAST_COLUMNS = 128;

function isProduct({ base, key }: Leaf): boolean {
  return (
    resultOp.matches(base) &&
    KERNEL_OPS.product.matches(base.inputs[0]) &&
    base.rank === 2 &&
    key === wholeLeaf(base).key
  );
}

/** The last of the program's inputs to be ready, if that is a product. No other input can then depend on it. */
export function productBefore({ streams, scalars }: Program, levelOf: (value: Value) => number): Leaf | undefined {
  const isLater = ({ base: a }: Leaf, { base: b }: Leaf): boolean => (levelOf(a) - levelOf(b) || a.id - b.id) > 0;
  const leaves = [...streams, ...scalars];
  return streams.find((leaf) => isProduct(leaf) && leaves.every((other) => other === leaf || isLater(leaf, other)));
}

/** Gives each value that the product and the program replace. `isNeeded` says that others read the product too. */
export function asEpilogue(
  program: Program,
  cuts: Cuts,
  product: Leaf,
  isNeeded: boolean,
): [Value, Value][] | undefined {
  const { base: result } = product;
  const { outputs, count } = program;
  const matrix = [1, result.shape[1]];
  const others = program.streams.filter((leaf) => leaf !== product);
  const fits =
    hintOf(matrix[1]) >= LEAST_COLUMNS &&
    result.shape[0] !== 1 &&
    sameDim(count, sizeOf(result.shape)) &&
    joinCuts(matrix, cuts)?.length === 2 &&
    [...others.map(({ base }) => base), ...outputs.map(({ node }) => node)].every(({ dtype }) => dtype === "float32") &&
    others.every(({ runs }) => runs[0].stride === 1) &&
    outputs.every(({ sums }) => !sums || `${stridesOf(matrix, sums)}` === "0,1");
  if (!fits) return undefined;

  const home = isNeeded ? -1 : outputs.findIndex((output) => program.mayOverwrite(output, product));
  const call = Call.reopened(result.inputs[0])
    .flags(true)
    .sizes(home < 0 ? 0 : 1 + others.length + home, 1 + others.length);
  for (const { base, offset, runs } of others) call.inputs(base).sizes(offset, ...stridesOf(matrix, runs));
  program.finish(call, [product, ...others]);
  const values = [...(home < 0 ? [result] : []), ...outputs.map(({ node }) => node)];
  const results = withOrigin(result.origin, () =>
    call.run(
      "product",
      values.map(({ shape, dtype }) => ({ shape, dtype })),
    ),
  );
  return values.map((value, at) => [value, results[at]]);
}
