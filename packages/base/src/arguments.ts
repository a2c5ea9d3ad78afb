import { NodegradError } from "./errors.js";

/** A short description of anything, for an error message. */
export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) {
    const short = value.length <= 8 && !value.some(Array.isArray);
    return short ? `[${value.map(describe).join(", ")}]` : `an array of ${value.length}`;
  }
  const name = value.constructor?.name ?? "Object";
  return name === "Object" ? "an object" : `${/^[AEIO]/.test(name) ? "an" : "a"} ${name}`;
}

export function invalidArgument(where: string, name: string, expected: string, value: unknown): NodegradError {
  const found = describe(value);
  const advice = /\ba Tensor\b/.test(found)
    ? " Note that a number passed to a compiled function is a Tensor inside it."
    : "";
  return new NodegradError("INVALID_ARGUMENT", where, `${name} must be ${expected}, but is ${found}.${advice}`);
}

export function wholeNumber(where: string, name: string, value: unknown, least: number): number {
  if (Number.isSafeInteger(value) && (value as number) >= least) return value as number;
  throw invalidArgument(where, name, `a whole number of at least ${least}`, value);
}

export function flag(where: string, name: string, value: unknown): boolean {
  if (typeof value === "boolean") return value;
  throw invalidArgument(where, name, "true or false", value);
}

export function checkSignal(where: string, signal: AbortSignal | undefined): void {
  if (signal !== undefined && typeof signal?.aborted !== "boolean")
    throw invalidArgument(where, "signal", "an AbortSignal", signal);
}

/** A size for height and width, or one for each. */
export type Size2d = number | readonly [height: number, width: number];
export type Pair = readonly [number, number];

export function pair(where: string, name: string, value: Size2d, least: number): Pair {
  const sizes: readonly unknown[] = Array.isArray(value) ? value : [value, value];
  if (sizes.length !== 2) throw invalidArgument(where, name, "a number or [height, width]", value);
  return [wholeNumber(where, name, sizes[0], least), wholeNumber(where, name, sizes[1], least)];
}

/** An object literal, from this realm or another. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Refuses a misspelt option, which would otherwise be ignored and give a wrong result. */
export function checkOptions<T extends object>(where: string, options: T, known: readonly (keyof T & string)[]): void {
  if (!isRecord(options)) throw invalidArgument(where, "the options", `an object with ${known.join(", ")}`, options);
  const unknown = Object.keys(options).find((key) => !(known as readonly string[]).includes(key));
  if (unknown === undefined) return;
  throw new NodegradError("INVALID_ARGUMENT", where, `unknown option "${unknown}". It takes ${known.join(", ")}.`);
}
