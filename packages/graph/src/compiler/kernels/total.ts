import type { Value } from "../../ir/value.js";
import { addSums } from "../../ops/reductions/total.js";
import { isConcrete, sizeOf } from "../../types/shape.js";
import type { Composites } from "../passes/decompose.js";
import { Call, floats } from "./call.js";

/** A larger tensor is summed by itself, on all threads and while it is in the cache. */
const MOST_ELEMENTS = 4096;
const MOST_INPUTS = 60;

function isSmall({ dtype, shape }: Value): boolean {
  return dtype === "float32" && isConcrete(shape) && (sizeOf(shape) as number) <= MOST_ELEMENTS;
}

export const TOTAL: Composites = {
  total: ({ inputs }) => {
    const [small, parts] = [inputs.filter(isSmall), inputs.filter((input) => !isSmall(input))];
    while (small.length > 0) {
      const some = small.splice(0, MOST_INPUTS);
      parts.push(
        ...new Call()
          .shape(some.map(({ shape }) => sizeOf(shape)))
          .inputs(...some)
          .run("total", [floats([])]),
      );
    }
    return [addSums(parts)];
  },
};
