import { invalidArgument } from "@nodegrad/base/internal";

function checkedNumber(
  expected: string,
  holds: (value: number) => boolean,
): (where: string, name: string, value: unknown) => number {
  return (where, name, value) => {
    if (typeof value === "number" && Number.isFinite(value) && holds(value)) return value;
    throw invalidArgument(where, name, expected, value);
  };
}

export const finiteNumber = checkedNumber("a finite number", () => true);
export const positiveNumber = checkedNumber("a number above 0", (value) => value > 0);
export const nonNegativeNumber = checkedNumber("a number of at least 0", (value) => value >= 0);
export const fraction = checkedNumber("a number from 0 to 1", (value) => value >= 0 && value <= 1);
