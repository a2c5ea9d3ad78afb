// Networks and batches that nobody tuned for, drawn from a seed.
import {
  blocks,
  bottleneck,
  CLASSES,
  dense,
  inverted,
  normed,
  pooled,
  residual,
  tower,
  uNet,
} from "./architectures.js";
import type { Part } from "./networks.js";
import { WORKLOADS, type Workload } from "./workloads.js";

interface Draws {
  integer(least: number, most: number): number;
  pick<const T>(...items: T[]): T;
}

/** Park and Miller's generator. */
function drawsFrom(seed: number): Draws {
  let state = (seed * 7919 + 1) % 2147483647;
  const integer = (least: number, most: number): number => {
    state = (state * 48271) % 2147483647;
    return least + (state % (most - least + 1));
  };
  return { integer, pick: (...items) => items[integer(0, items.length - 1)] };
}

/** Stages of one or two blocks, each wider than the last. */
function widthsFrom({ integer }: Draws, first: number): number[] {
  const widths = [first];
  for (let stage = 0; stage < 3; stage++) {
    const last = widths[widths.length - 1];
    widths.push(...Array<number>(integer(1, 2)).fill(stage === 0 ? last : last + integer(last >> 1, last)));
  }
  return widths;
}

function towerOf(draws: Draws, block: (inputs: number, outputs: number) => Part[]): Workload {
  const { integer, pick } = draws;
  const first = integer(12, 56);
  const stem: Part[] = [...normed(3, first, pick(3, 5, 7), pick(1, 2)), ["relu"]];
  return {
    parts: [...stem, ...tower(widthsFrom(draws, first), block)],
    shape: [integer(1, 12), 3, integer(28, 80), integer(28, 80)],
    adam: pick(true, false),
  };
}

const FAMILIES: Readonly<Record<string, (draws: Draws) => Workload>> = {
  mlp: ({ integer, pick }) => {
    const widths = Array.from({ length: integer(2, 5) }, () => integer(50, 1200));
    const [isNormed, activation, dropout] = [pick(true, false), pick("relu", "gelu", "silu"), pick(0, 0.2)];
    const between = (width: number): Part[] => [
      ...(isNormed ? [["layerNorm", width] as const] : []),
      [activation],
      ["dropout", dropout],
    ];
    const batch = pick(integer(1, 12), integer(13, 400));
    return { parts: dense([...widths, CLASSES], between), shape: [batch, widths[0]], adam: pick(true, false) };
  },
  cnn: ({ integer, pick }) => {
    const [widths, side] = [[pick(1, 3), integer(6, 40), integer(16, 100)], integer(24, 72)];
    const stages = [0, 1].flatMap((at) => pooled(widths[at], widths[at + 1], pick(3, 5, 7)));
    return {
      parts: [...stages, ["flatten"], ...dense([widths[2] * (side >> 2) ** 2, integer(32, 200), CLASSES])],
      shape: [integer(1, 48), widths[0], side, side],
    };
  },
  resnet: (draws) => towerOf(draws, residual),
  resnext: (draws) => {
    const groups = draws.pick(1, 2, 4, 8);
    return towerOf(draws, (inputs, outputs) => bottleneck(inputs, outputs, groups));
  },
  mobile: (draws) => {
    const activation = draws.pick("relu6", "hardSwish", "silu");
    return towerOf(draws, (inputs, outputs) => inverted(inputs, outputs, draws.pick(3, 5, 7), activation));
  },
  unet: ({ integer, pick }) => {
    const groups = pick(2, 4, 8);
    const width = groups * integer(Math.ceil(8 / groups), 40 / groups);
    return {
      parts: uNet([width, 2 * width, 4 * width], groups),
      shape: [integer(1, 6), 3, 4 * integer(8, 24), 4 * integer(8, 24)],
      labelled: "pixel",
      adam: true,
    };
  },
  recurrent: ({ integer, pick }) => {
    const [features, size] = [integer(10, 200), integer(30, 400)];
    return {
      parts: [
        [pick("lstm", "gru"), features, size, integer(1, 2)],
        ["linear", size, CLASSES],
      ],
      shape: [integer(1, 48), integer(10, 120), features],
      labelled: "token",
      adam: true,
    };
  },
  transformer: ({ integer, pick }) => {
    const [heads, length] = [integer(1, 8), integer(10, 700)];
    const width = heads * pick(24, 32, 40, 64);
    return {
      parts: blocks(integer(1, 3), width, heads, { dropout: pick(0, 0.1), causal: pick(true, false) }),
      shape: [integer(1, Math.min(12, Math.ceil(1500 / length))), length, width],
      labelled: "token",
      adam: true,
    };
  },
};

/** Such as "resnet#10": the families take turns, and the number is the seed. */
export function randomName(seed: number): string {
  const families = Object.keys(FAMILIES);
  return `${families[seed % families.length]}#${seed}`;
}

/** A named workload, or a random one. */
export function workloadNamed(name: string): Workload | undefined {
  if (Object.hasOwn(WORKLOADS, name)) return WORKLOADS[name];
  const [family, seed] = name.split("#");
  return /^\d+$/.test(seed) && name === randomName(Number(seed))
    ? FAMILIES[family](drawsFrom(Number(seed)))
    : undefined;
}
