import { checkOptions, invalidArgument, wholeNumber } from "@nodegrad/base/internal";
import { formatShape, type Origin } from "@nodegrad/graph/internal";
import { checkTraceable, kernelTimes } from "@nodegrad/tensor/internal";
import { contentsOf } from "./fields.js";
import { Module } from "./module.js";

export interface ProfileEntry {
  /** A layer's path and class, "update" for the optimizer, or "other", as for the loss. */
  readonly layer: string;
  readonly isBackward: boolean;
  /** The runtime's kernel, such as "Gemm". */
  readonly kernel: string;
  /** Of its result, in the layout that the compiler chose. */
  readonly shape: string;
  /** For one call, added up over threads. */
  readonly milliseconds: number;
}

const PRINTED_ROWS = 15;

/** Where the time of a step goes. Printing it shows the dearest layers, kinds of kernel, and single kernels. */
export class Profile {
  /** The dearest first. */
  readonly entries: readonly ProfileEntry[];

  constructor(entries: readonly ProfileEntry[]) {
    this.entries = entries.toSorted((a, b) => b.milliseconds - a.milliseconds);
  }

  /** Milliseconds by any key, the dearest first: `profile.by(({ layer }) => layer)`. */
  by(keyOf: (entry: ProfileEntry) => string): Map<string, number> {
    const totals = new Map<string, number>();
    for (const entry of this.entries) totals.set(keyOf(entry), (totals.get(keyOf(entry)) ?? 0) + entry.milliseconds);
    return new Map([...totals].sort((a, b) => b[1] - a[1]));
  }

  toString(): string {
    const total = this.entries.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
    const table = (title: string, keyOf: (entry: ProfileEntry) => string): string[] => [
      `\n       ms  share  ${title}`,
      ...[...this.by(keyOf)]
        .slice(0, PRINTED_ROWS)
        .map(
          ([key, time]) => `${time.toFixed(3).padStart(9)}  ${((100 * time) / total).toFixed(0).padStart(4)}%  ${key}`,
        ),
    ];
    const layerOf = ({ layer, isBackward }: ProfileEntry): string => (isBackward ? `${layer}, backward` : layer);
    return [
      `${total.toFixed(3)} ms in kernels`,
      ...table("layer", layerOf),
      ...table("kernel", ({ kernel }) => kernel),
      ...table("both", (entry) => `${entry.kernel} ${entry.shape} in ${layerOf(entry)}`),
    ].join("\n");
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}

/**
 * Times every kernel that an action runs, and finds the layer of `model` that each came from. The action really runs,
 * once to warm up and then `calls` times, by default 5.
 *
 * @example console.log(profile(model, () => trainer.step(batch)));
 */
export function profile(model: Module, action: () => unknown, options: { readonly calls?: number } = {}): Profile {
  if (!(model instanceof Module)) throw invalidArgument("profile", "the model", "a Module", model);
  checkTraceable("profile", action, "the action");
  checkOptions("profile", options, ["calls"]);
  const { modules, modulePaths } = contentsOf(model);
  const paths = new Map<unknown, string>(modules.map((module, index) => [module, modulePaths[index]]));
  const layerOf = ({ owner = "other" }: Origin = {}): string =>
    typeof owner === "string" ? owner : `${paths.get(owner) ?? ""} (${owner.constructor.name})`.trimStart();
  const times = kernelTimes(action, wholeNumber("profile", "calls", options.calls ?? 5, 1));
  return new Profile(
    times.map(({ value, kernel, milliseconds }) => ({
      layer: layerOf(value?.origin),
      isBackward: value?.origin.isBackward ?? false,
      kernel,
      shape: value ? formatShape((value.results?.[0] ?? value).shape) : "",
      milliseconds,
    })),
  );
}
