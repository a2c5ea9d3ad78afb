import { NodegradError } from "@nodegrad/base/internal";
import { dataKey } from "@nodegrad/graph/internal";

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

/** A change that has passed its checks, and cannot fail. */
export type Commit = () => void;

/** One option of an optimizer. */
export interface Setting {
  /** As a user would give it. */
  readonly given: unknown;
  toJSON(): Json;
  /** The option that `toJSON` wrote. It is checked by `prepare`. */
  revive(saved: unknown): unknown;
  /** Throws if the option cannot be replaced by this one. */
  prepare(where: string, next: unknown): Commit;
}

/** Checks an option, and gives it its default if it is undefined. */
export type Rule = (where: string, name: string, given: unknown) => Setting;

export function incompatible(where: string, name: string, now: string, next: string, advice: string): NodegradError {
  return new NodegradError("STATE_MISMATCH", where, `${name} is ${now}, and cannot become ${next}. ${advice}`);
}

/** An option that decides the update's structure. `parse` checks it, and accepts its own result. */
export function fixed(parse: (where: string, name: string, given: unknown) => Json): Rule {
  return (where, name, given) => {
    const value = parse(where, name, given);
    return {
      given: value,
      toJSON: () => structuredClone(value),
      revive: (saved) => saved ?? undefined,
      prepare: (at, next) => {
        const wanted = parse(at, name, next);
        if (dataKey(wanted) === dataKey(value)) return () => {};
        const [now, then] = [value, wanted].map((json) => (json === null ? "not set" : JSON.stringify(json)));
        throw incompatible(at, name, now, then, "It is fixed when the optimizer is made.");
      },
    };
  };
}
