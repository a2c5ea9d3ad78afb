import { describe, isRecord, NodegradError } from "@nodegrad/base/internal";

export type Json = Readonly<Record<string, unknown>>;

/** The deepest models that people use have about 130. */
const MOST_LAYERS = 1000;

/** The fields of a `config.json`. Each reader checks its field, and an error names the field and the file. */
export class Config {
  readonly file: string;
  /** As the file has them. */
  readonly stated: Json;
  readonly #fields: Json;
  readonly #path: string;

  /** A field that the file has as null is not given its default. */
  constructor(file: string, stated: Json, defaults: Json = {}, path = "") {
    [this.file, this.stated, this.#fields, this.#path] = [file, stated, { ...defaults, ...stated }, path];
  }

  /** Undefined for null. */
  get(name: string): unknown {
    return this.#fields[name] ?? undefined;
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  /** A whole number from 1. */
  size(name: string, otherwise?: number): number {
    return this.#read(name, otherwise, "a whole number from 1", isSize);
  }

  /** A number of layers. */
  depth(name: string, otherwise?: number): number {
    const holds = (value: unknown): boolean => value === 0 || (isSize(value) && value <= MOST_LAYERS);
    return this.#read(name, otherwise, `a whole number up to ${MOST_LAYERS}`, holds);
  }

  /** A number of heads, which must divide `whole`. */
  divisor(name: string, whole: number, otherwise?: number): number {
    return this.#read(name, otherwise, `a divisor of ${whole}`, (value) => isSize(value) && whole % value === 0);
  }

  sizes(name: string, most = Number.MAX_SAFE_INTEGER): number[] {
    const holds = (value: unknown): boolean =>
      Array.isArray(value) &&
      value.length > 0 &&
      value.length <= 16 &&
      value.every((each) => isSize(each) && each <= most);
    return this.#read<number[]>(name, undefined, "a list of a few whole numbers", holds);
  }

  /** A height and a width, or one size for both. */
  sides(name: string): [number, number] {
    const sides = Array.isArray(this.get(name)) ? this.sizes(name) : [this.size(name)];
    return [sides[0], sides[1] ?? sides[0]];
  }

  /** From 0. */
  number(name: string, otherwise?: number): number {
    return this.#read(name, otherwise, "a number from 0", (value) => typeof value === "number" && value >= 0);
  }

  share(name: string, otherwise?: number): number {
    const holds = (value: unknown): boolean => typeof value === "number" && value >= 0 && value <= 1;
    return this.#read(name, otherwise, "a number from 0 to 1", holds);
  }

  flag(name: string, otherwise = false): boolean {
    return this.#read(name, otherwise, "true or false", (value) => typeof value === "boolean");
  }

  /** A token's id, if there is one. Some files have -1 for none. */
  token(name: string): number | undefined {
    const [id] = [this.get(name)].flat();
    if (id === undefined || Number.isSafeInteger(id)) return Number(id) >= 0 ? (id as number) : undefined;
    throw this.invalid(name, "a token's id");
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[], otherwise?: Choice): Choice {
    const value = (this.get(name) ?? otherwise) as Choice;
    if (choices.includes(value)) return value;
    throw this.refusal(name, `It knows ${choices.join(", ")}.`);
  }

  /** The object in a field, or an empty one. */
  within(name: string, defaults?: Json): Config {
    return new Config(this.file, this.#read<Json>(name, {}, "an object", isRecord), defaults, `${this.#path}${name}.`);
  }

  /** Refuses each of these fields that has another value than the one given, null or an empty object. */
  require(usual: Json): void {
    for (const [name, value] of Object.entries(usual)) {
      const found = this.get(name) ?? value;
      if (found !== value && !(isRecord(found) && Object.keys(found).length === 0)) throw this.refusal(name);
    }
  }

  refusal(name: string, advice = ""): NodegradError {
    const value = isRecord(this.get(name)) ? "" : ` ${describe(this.get(name))}`;
    const problem = `nodegrad cannot follow its ${this.#path}${name}${value}. ${advice}`;
    return new NodegradError("UNSUPPORTED", this.file, problem.trimEnd());
  }

  invalid(name: string, expected: string): NodegradError {
    const found = this.has(name) ? describe(this.get(name)) : "missing";
    return new NodegradError("BAD_FILE", this.file, `its ${this.#path}${name} must be ${expected}, but is ${found}.`);
  }

  #read<T>(name: string, otherwise: T | undefined, expected: string, holds: (value: unknown) => boolean): T {
    const value = this.get(name) ?? otherwise;
    if (holds(value)) return value as T;
    throw this.invalid(name, expected);
  }
}

function isSize(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) > 0;
}
