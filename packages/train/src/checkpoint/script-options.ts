import { isDeepStrictEqual } from "node:util";
import type { Optimizer, OptimizerValues } from "@nodegrad/optimizers";
import { optionsOf } from "@nodegrad/optimizers/internal";

type Options = OptimizerValues["options"];
/** By name. A group's are named "groups.0.learningRate". */
export type Declared = Readonly<Record<string, unknown>>;

/**
 * The optimizer's options as the script set them, apart from what callbacks made of them during a run. On resuming,
 * an option that the script now sets otherwise is the user's wish, and every other goes on from the checkpoint.
 */
export class ScriptOptions {
  /** At the Trainer's first use, and then at each call of `fit`. */
  declared: Declared[] = [];
  readonly #optimizer: Optimizer;
  #fits = 0;
  /** When the script last got control back. */
  #left: Declared = {};

  constructor(optimizer: Optimizer) {
    this.#optimizer = optimizer;
  }

  begin(): void {
    if (this.declared.length > 0) return;
    this.leave();
    this.declared.push(this.#left);
  }

  beginFit(): void {
    this.begin();
    this.declared[++this.#fits] = { ...this.declared[this.#fits - 1], ...changes(this.#left, this.#current()) };
  }

  leave(): void {
    this.#left = this.#current();
  }

  /** The options to go on with, from those of a checkpoint. Call the result's `commit` once they are in place. */
  merge(
    saved: Options,
    declared: readonly Declared[] | undefined,
    inFit: boolean,
  ): { options: Options; commit(): void } {
    this.begin();
    const call = inFit ? this.#fits : 0;
    const own = this.declared[call];
    if (declared === undefined) warnOfKept(Object.keys(changes(flattened(saved), own)));
    const wished = declared ? changes(declared[Math.min(call, declared.length - 1)], own) : {};
    const options = structuredClone(saved) as Record<string, unknown>;
    for (const [name, value] of Object.entries(wished)) {
      const [first, index, inner] = name.split(".");
      const holder = inner ? (options.groups as Record<string, unknown>[] | undefined)?.[Number(index)] : options;
      if (holder) holder[inner ?? first] = value;
    }
    const commit = (): void => {
      this.declared.push(...(declared ?? []).slice(this.declared.length));
      this.leave();
    };
    return { options: options as Options, commit };
  }

  #current(): Declared {
    return flattened(optionsOf(this.#optimizer));
  }
}

/** Only the options that `set` could change. The optimizer itself refuses a state that differs in any other. */
function flattened({ groups, clipNorm: _, ...own }: Options): Declared {
  const ofGroups = ((groups ?? []) as readonly Options[]).flatMap(({ parameters: _, ...group }, index) =>
    Object.entries(group).map(([name, value]) => [`groups.${index}.${name}`, value] as const),
  );
  const isAdjustable = (value: unknown): boolean =>
    typeof value === "number" || value === "schedule" || (Array.isArray(value) && value.every(isAdjustable));
  return Object.fromEntries([...Object.entries(own), ...ofGroups].filter(([, value]) => isAdjustable(value)));
}

function changes(before: Declared, after: Declared): Declared {
  return Object.fromEntries(Object.entries(after).filter(([name, value]) => !isDeepStrictEqual(value, before[name])));
}

function warnOfKept(differing: readonly string[]): void {
  const names = differing.filter((name) => name !== "lossScaling");
  if (names.length === 0) return;
  process.emitWarning(
    `The checkpoint has another ${names.join(", ")} than the script, and does not tell whether a callback set that. ` +
      "The run goes on with the checkpoint's. To change it, call trainer.restore(), then optimizer.set(), then fit().",
    { type: "NodegradWarning", code: "NODEGRAD_CHECKPOINT_OPTIONS" },
  );
}
