import { flag, invalidArgument } from "@nodegrad/base/internal";
import { type Limits, ScalarSetting } from "./scalar-setting.js";
import { fixed, type Rule, type Setting } from "./setting.js";

export const FROM_ZERO: Limits = { expected: "a finite number from 0", accepts: (x) => x >= 0 };
export const BELOW_ONE: Limits = {
  expected: "a number from 0 and below 1",
  accepts: (x) => x >= 0 && x < 1,
  ceiling: "below 1",
};
export const UP_TO_ONE: Limits = { expected: "a number from 0 to 1", accepts: (x) => x >= 0 && x <= 1, ceiling: "1" };

export function hyperparameter(fallback: number | undefined, limits: Limits = FROM_ZERO): Rule {
  return (where, name, given = fallback) => new ScalarSetting(where, name, given, limits);
}

export function learningRate(fallback?: number): Rule {
  return hyperparameter(fallback, { ...FROM_ZERO, refusedConstant: 0 });
}

/** The coefficient of a term that is left out while it is 0. */
export function optionalTerm(fallback = 0, limits: Limits = FROM_ZERO): Rule {
  return hyperparameter(fallback, { ...limits, neutral: 0 });
}

/** A factor that is left out while it is 1. */
export function scaling(limits: Limits): Rule {
  return hyperparameter(1, { ...limits, neutral: 1, unscheduled: true });
}

export const toggle: Rule = fixed((where, name, given = false) => flag(where, name, given));

export function choice(choices: readonly string[], fallback: string | null): Rule {
  return fixed((where, name, given) => {
    if (given === undefined) return fallback;
    if (choices.includes(given as string)) return given as string;
    throw invalidArgument(where, name, `one of ${choices.map((item) => `"${item}"`).join(", ")}`, given);
  });
}

export const floatDType: Rule = choice(["float16", "bfloat16", "float32", "float64"], null);

/** Two hyperparameters under one name, such as Adam's betas. */
export class PairSetting implements Setting {
  readonly parts: readonly ScalarSetting[];
  readonly #name: string;

  constructor(where: string, name: string, given: unknown, limits: Limits) {
    this.#name = name;
    this.parts = this.#split(where, given).map((part, i) => new ScalarSetting(where, `${name}[${i}]`, part, limits));
  }

  get given(): unknown {
    return this.parts.map(({ given }) => given);
  }

  toJSON: Setting["toJSON"] = () => this.parts.map((part) => part.toJSON());

  revive: Setting["revive"] = (saved) =>
    Array.isArray(saved) ? saved.map((part, index) => this.parts.at(index)?.revive(part)) : saved;

  prepare: Setting["prepare"] = (where, next) => {
    const commits = this.#split(where, next).map((part, index) => this.parts[index].prepare(where, part));
    return () => {
      for (const commit of commits) commit();
    };
  };

  #split(where: string, given: unknown): readonly unknown[] {
    if (Array.isArray(given) && given.length === 2) return [...given];
    throw invalidArgument(where, this.#name, "an array of two", given);
  }
}

export function pair(fallback: readonly [number, number], limits: Limits): Rule {
  return (where, name, given = fallback) => new PairSetting(where, name, given, limits);
}
