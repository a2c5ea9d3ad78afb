import type { Flag } from "@nodegrad/tasks/internal";
import { type Command, InvalidArgumentError, Option } from "commander";

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number of at least ${least}.`);
  };
}

export function positiveNumber(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("It must be a number above 0, such as 0.1.");
}

function numbers(text: string): number[] {
  const values = text.split(",").map((part) => (part.trim() === "" ? Number.NaN : Number(part)));
  if (values.every(Number.isFinite)) return values;
  throw new InvalidArgumentError("It must be numbers with commas between, such as 0.5,0.5,0.5.");
}

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

const PARSERS = { count: wholeNumber(1), numbers, repeated, positive: positiveNumber };

export function withFlags(command: Command, flags: readonly Flag[]): Command {
  for (const { usage, help, isRequired = false, choices, value } of flags) {
    const option = new Option(usage, help).makeOptionMandatory(isRequired);
    if (choices) option.choices(choices);
    if (value) option.argParser<unknown>(PARSERS[value] as (text: string) => unknown);
    command.addOption(option);
  }
  return command;
}
