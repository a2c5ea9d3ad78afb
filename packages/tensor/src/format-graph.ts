import { checkOptions, flag, invalidArgument } from "@nodegrad/base/internal";
import { lowerComputation } from "@nodegrad/graph/compiler";
import { printGraph } from "@nodegrad/graph/internal";
import { currentContext } from "./execution/context.js";
import { checkSynchronous, checkTraceable } from "./tracing/recording.js";
import { TraceCache } from "./tracing/trace-cache.js";
import type { Staged } from "./tracing/variant.js";

export interface FormatGraphOptions {
  /** Show the graph after the compiler's passes, and not as it was traced. Default false. */
  readonly compiled?: boolean;
}

/**
 * The graph that `compile` makes of a function for these arguments, as text. Nothing is computed or assigned. What the
 * function assigns follows its results. The text is for people, and may change in any release.
 *
 * @example console.log(formatGraph((x: Tensor) => x.mul(2).sum(), [ones([3])]));
 */
export function formatGraph<Args extends unknown[]>(
  fn: (...args: Args) => unknown,
  args: NoInfer<Args>,
  options: FormatGraphOptions = {},
): string {
  const where = "formatGraph";
  checkTraceable(where, fn);
  if (!Array.isArray(args)) throw invalidArgument(where, "the arguments", "an array", args);
  checkOptions(where, options, ["compiled"]);
  const compiled = flag(where, "compiled", options.compiled ?? false);
  const traced = (...given: unknown[]): Staged<unknown> => ({
    observed: checkSynchronous(where, fn(...(given as Args))),
  });
  return new TraceCache({ where, fn: traced, options: {} }).withTrace(args, ({ computation, device }) => {
    const backend = compiled ? currentContext().backendFor(device) : undefined;
    const { outputs, writes } = backend ? lowerComputation(computation, backend) : computation;
    const roots = [...outputs, ...writes.map(({ value }) => value)];
    return printGraph(backend?.fuse?.(roots, false) ?? roots);
  });
}
