// The families of networks that the named and the random workloads are made of.
import type { Activation, Part } from "./networks.js";

export const CLASSES = 10;

/** `between` follows each layer but the last. */
export function dense(widths: readonly number[], between: (width: number) => Part[] = () => [["relu"]]): Part[] {
  return widths
    .slice(1)
    .flatMap((outputs, at): Part[] => [
      ["linear", widths[at], outputs],
      ...(at < widths.length - 2 ? between(outputs) : []),
    ]);
}

export function pooled(inputs: number, outputs: number, kernel = 3): Part[] {
  return [["conv", inputs, outputs, kernel, 1, 1, true], ["relu"], ["maxPool", 2, 2, 0]];
}

export function normed(inputs: number, outputs: number, kernel = 3, stride = 1, groups = 1): Part[] {
  return [
    ["conv", inputs, outputs, kernel, stride, groups, false],
    ["batchNorm", outputs],
  ];
}

export function residual(inputs: number, outputs: number): Part[] {
  const stride = inputs === outputs ? 1 : 2;
  const body: Part[] = [...normed(inputs, outputs, 3, stride), ["relu"], ...normed(outputs, outputs)];
  return [["add", body, stride === 1 ? [] : normed(inputs, outputs, 1, stride)], ["relu"]];
}

export function bottleneck(inputs: number, outputs: number, groups: number): Part[] {
  const [stride, width] = [inputs === outputs ? 1 : 2, groups * Math.ceil(outputs / 2 / groups)];
  const body: Part[] = [
    ...normed(inputs, width, 1),
    ["relu"],
    ...normed(width, width, 3, stride, groups),
    ["relu"],
    ...normed(width, outputs, 1),
  ];
  return [["add", body, stride === 1 ? [] : normed(inputs, outputs, 1, stride)], ["relu"]];
}

export function separable(inputs: number, outputs: number): Part[] {
  return [...normed(inputs, inputs, 3, outputs / inputs, inputs), ["relu6"], ...normed(inputs, outputs, 1), ["relu6"]];
}

export function inverted(inputs: number, outputs: number, kernel: number, activation: Activation): Part[] {
  const [stride, wide] = [inputs === outputs ? 1 : 2, 4 * inputs];
  const body: Part[] = [
    ...normed(inputs, wide, 1),
    [activation],
    ...normed(wide, wide, kernel, stride, wide),
    [activation],
    ...normed(wide, outputs, 1),
  ];
  return stride === 1 ? [["add", body, []]] : body;
}

/** A block from each width to the next, and a classifier. */
export function tower(widths: readonly number[], block: (inputs: number, outputs: number) => Part[]): Part[] {
  const blocks = widths.slice(1).flatMap((outputs, at) => block(widths[at], outputs));
  return [...blocks, ["globalPool"], ["flatten"], ["linear", widths[widths.length - 1], CLASSES]];
}

/** Each width is that of a level, and a multiple of `groups`. It scores every pixel. */
export function uNet(widths: readonly number[], groups: number): Part[] {
  const twice = (inputs: number, outputs: number): Part[] =>
    [inputs, outputs].flatMap((from): Part[] => [
      ["conv", from, outputs, 3, 1, 1, true],
      ["groupNorm", groups, outputs],
      ["silu"],
    ]);
  const level = (inputs: number, [width, ...lower]: readonly number[]): Part[] => {
    if (lower.length === 0) return twice(inputs, width);
    const down: Part[] = [["maxPool", 2, 2, 0], ...level(width, lower), ["upsample", lower[0], width]];
    return [...twice(inputs, width), ["join", [], down], ...twice(2 * width, width)];
  };
  return [...level(3, widths), ["conv", widths[0], CLASSES, 1, 1, 1, true]];
}

export function blocks(depth: number, width: number, heads: number, { dropout = 0, causal = false } = {}): Part[] {
  return [
    ...Array.from({ length: depth }, (): Part => ["block", width, heads, dropout, causal]),
    ["linear", width, CLASSES],
  ];
}
