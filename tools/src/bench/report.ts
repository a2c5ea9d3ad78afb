import type { Comparison } from "./against-pytorch.js";
import { median } from "./timing.js";

export function figure(value: number): string {
  return value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

/** Prints the head of a Markdown table, and gives the function that prints a row. */
export function table(...titles: string[]): (...cells: string[]) => void {
  const widths = titles.map(({ length }, at) => Math.max(length, at === 0 ? 15 : 0));
  const row = (...cells: string[]): void =>
    console.log(
      `| ${cells.map((cell, at) => (at === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[at]))).join(" | ")} |`,
    );
  console.log();
  row(...titles);
  row(...widths.map((width, at) => (at === 0 ? "-" : ":").padStart(width, "-")));
  return row;
}

/** The median of the rounds' ratios, and their range. */
export function spread(ratios: readonly number[]): string {
  const [middle, least, most] = [median(ratios), Math.min(...ratios), Math.max(...ratios)].map((x) => x.toFixed(2));
  return ratios.length > 1 ? `${middle} (${least}–${most})` : middle;
}

function compileWins({ eager, compiled }: Comparison): boolean {
  return typeof compiled !== "string" && median(compiled) < median(eager);
}

function ratiosOf(comparison: Comparison): number[] {
  const { ours, eager, compiled } = comparison;
  const best = typeof compiled !== "string" && compileWins(comparison) ? compiled : eager;
  return ours.map((time, round) => time / best[round]);
}

export const TITLES: readonly string[] = [
  "workload",
  "nodegrad ms",
  "eager ms",
  "compiled ms",
  "ratio to the faster",
  "floor ms",
  "start to first step, s",
  "peak memory, MiB  ",
];

export function cellsOf(comparison: Comparison, floor: number): string[] {
  const { ours, eager, compiled, startSeconds, megabytes } = comparison;
  const marked = (times: number[], wins: boolean): string => `${figure(median(times))}${wins ? " ✓" : ""}`;
  const pair = ([a, b]: readonly [number, number], digits: number): string =>
    b > 0 ? `${a.toFixed(digits)} / ${b.toFixed(digits)} = ${(a / b).toFixed(2)}` : "–";
  return [
    figure(median(ours)),
    marked(eager, !compileWins(comparison)),
    typeof compiled === "string" ? "–" : marked(compiled, compileWins(comparison)),
    spread(ratiosOf(comparison)),
    figure(floor),
    pair(startSeconds, 2),
    pair(megabytes, 0),
  ];
}

export function printSummary(comparisons: ReadonlyMap<string, Comparison>, triedCompile: boolean): void {
  console.log(
    "\n✓ marks PyTorch's faster mode. Start and memory are nodegrad's over eager PyTorch's, in fresh processes.",
  );
  const ratios = [...comparisons]
    .filter(([name]) => name !== "tiny")
    .map(([name, each]) => ({ name, ratio: median(ratiosOf(each)) }));
  if (ratios.length > 1) {
    const mean = ratios.reduce((product, { ratio }) => product * ratio, 1) ** (1 / ratios.length);
    const worst = ratios.reduce((a, b) => (b.ratio > a.ratio ? b : a));
    console.log(
      `Without tiny, the geometric mean is ${mean.toFixed(2)}, and the worst is ${worst.name}, at ${worst.ratio.toFixed(2)}.`,
    );
  }
  if (!triedCompile) return void console.log("torch.compile was not tried.");
  for (const [name, { compiled }] of comparisons) {
    if (typeof compiled === "string") console.log(`- torch.compile on ${name}: ${compiled}.`);
  }
}
