import { cpuDevice } from "@nodegrad/device";
import { numberInput } from "@nodegrad/graph/internal";
import { Executable } from "./executable.js";
import { type Tensor, wrap } from "./tensor.js";
import { checkSynchronous, checkTraceable } from "./tracing/recording.js";
import { activeTrace } from "./tracing/trace.js";
import { mapTree } from "./tracing/tree.js";

/** A number is a Tensor inside a compiled function, so a parameter that is declared as a number takes nothing. */
interface DeclareItAsTensor {
  readonly aNumberIsATensorInsideCompile: never;
}

/** Where the function takes a Tensor, its compiled form also takes a number. */
export type Compiled<Args extends unknown[], Result> = (
  ...args: {
    [I in keyof Args]: Args[I] extends Tensor ? Tensor | number : Args[I] extends number ? DeclareItAsTensor : Args[I];
  }
) => Result;

/**
 * The same function as one graph. It is traced once for each combination of argument shapes and dtypes.
 *
 * Tensors that it captures, and numbers passed as arguments, are read at every call; inside, such a number is a
 * scalar Tensor. Any other JavaScript value is fixed when traced. To catch one that has gone stale, the function
 * is traced again on calls 2, 4, 8 and so on, and from then on every 128th. A difference is an error.
 *
 * @example
 * const step = compile((x: Tensor, rate: Tensor) => x.sub(x.mul(rate)));
 * step(tensor([1, 2]), 0.5).toArray(); // [0.5, 1]
 */
export function compile<Args extends unknown[], Result>(fn: (...args: Args) => Result): Compiled<Args, Result> {
  return compileAs("compile", fn);
}

/** `compile`, with another name in its errors. */
export function compileAs<Args extends unknown[], Result>(
  where: string,
  fn: (...args: Args) => Result,
): Compiled<Args, Result> {
  checkTraceable(where, fn);
  const traced = (...args: unknown[]): Result => checkSynchronous(where, fn(...(args as Args)));
  const executable = new Executable<unknown[], Result>(where, (...args) => ({ observed: traced(...args) }));
  return (...args) => {
    const outer = activeTrace();
    if (outer === undefined) return executable.run(...args);
    const lift = (leaf: unknown): unknown =>
      typeof leaf === "number" ? wrap(outer.hold(numberInput(leaf, leaf), cpuDevice())) : leaf;
    return traced(...(mapTree(args, lift) as unknown[]));
  };
}
