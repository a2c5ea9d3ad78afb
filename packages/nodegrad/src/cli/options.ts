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

export function numbers(text: string): number[] {
  const values = text.split(",").map((part) => (part.trim() === "" ? Number.NaN : Number(part)));
  if (values.every(Number.isFinite)) return values;
  throw new InvalidArgumentError("It must be numbers with commas between, such as 0.5,0.5,0.5.");
}

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function withNotation(command: Command): Command {
  return command
    .addOption(new Option("--decimal <mark>", "the decimal mark, where 1,234 is ambiguous").choices([".", ","]))
    .addOption(
      new Option("--date-order <order>", "day or month first, where 01/02/2024 is ambiguous").choices(["dmy", "mdy"]),
    )
    .option("--dates <columns>", "columns in which numbers are dates, such as 20240104 or 45295", repeated)
    .option("--encoding <name>", "of a text file that is not UTF-8, such as windows-1252")
    .option("--sheet <name>", "the sheet of a workbook, where several hold a table");
}
