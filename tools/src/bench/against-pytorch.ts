// Sides take turns, because a machine's speed drifts by more than they differ.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CACHE_FOLDER } from "../download.js";
import { compiledPyTorch, eagerPyTorch, leanPyTorch, nodegrad } from "./commands.js";
import type { Times } from "./serve.js";
import { type Command, orReason, requireSameModel, runOnce, type Side, start } from "./side.js";
import { EPOCH, EPOCH_STEPS } from "./texts.js";
import { median } from "./timing.js";

export interface Settings {
  readonly python: string;
  readonly rounds: number;
  readonly epochRounds: number;
  readonly compile: boolean;
}

export interface Comparison {
  readonly parameters: number;
  /** Milliseconds in each round. */
  readonly ours: number[];
  readonly eager: number[];
  /** Or why there are none. */
  readonly compiled: number[] | string;
  /** Ours, and eager PyTorch's. */
  readonly startSeconds: readonly [number, number];
  readonly megabytes: readonly [number, number];
}

const TURN = { steps: 2, seconds: 0.5 };
const WARM_UP = { steps: 3, seconds: 0.5 };
const COMPILE_LIMIT_SECONDS = 300;
const SKIPPED = "skipped";

/** Or why PyTorch cannot train it: some convolutions in channels-last end its process. */
export async function compareSteps(name: string, { python, rounds, compile }: Settings): Promise<Comparison | string> {
  const ourSpare = await runOnce(nodegrad(name), { steps: 0, seconds: 0 });
  const lean = await orReason(runOnce(leanPyTorch(python, name), WARM_UP));
  if (typeof lean === "string") return lean;
  const [ours, eager] = [await start(nodegrad(name)), await start(eagerPyTorch(python, name))];
  requireSameModel(name, ours, eager);
  const cache = join(CACHE_FOLDER, "bench", "inductor");
  const compiled = compile
    ? await orReason(start(compiledPyTorch(python, name, cache, COMPILE_LIMIT_SECONDS)))
    : SKIPPED;

  const sides = typeof compiled === "string" ? [ours, eager] : [ours, eager, compiled];
  const turns = sides.map((): Times[] => []);
  for (const side of sides) await side.take(WARM_UP);
  for (let round = 0; round < rounds; round++) {
    for (const [at, side] of sides.entries()) turns[at].push(await side.take(TURN));
  }
  for (const side of sides) await side.close();

  const times = turns.map((all) => all.map(({ milliseconds }) => median(milliseconds)));
  const peaks = turns.map((all) => all[rounds - 1].megabytes);
  return {
    parameters: ours.parameters,
    ours: times[0],
    eager: times[1],
    compiled: typeof compiled === "string" ? compiled : times[2],
    startSeconds: [Math.min(ours.startSeconds, ourSpare.startSeconds), Math.min(eager.startSeconds, lean.startSeconds)],
    megabytes: [peaks[0], Math.min(peaks[1], lean.megabytes)],
  };
}

type Epoch = Side & Times;

function runEpoch(command: Command): Promise<Epoch> {
  return runOnce(command, { steps: EPOCH_STEPS - 1, seconds: 0 });
}

/** All steps with their compilation, but not the loading of the model. */
function lengthOf({ firstMilliseconds, milliseconds }: Epoch): number {
  return milliseconds.reduce((a, b) => a + b, firstMilliseconds);
}

/** With an empty cache, since compilation counts. It is stopped once it can no longer beat the eager epoch. */
async function compiledEpoch(python: string, eager: Epoch): Promise<number | string> {
  const cache = mkdtempSync(join(tmpdir(), "inductor-"));
  const limit = eager.startSeconds + lengthOf(eager) / 1000;
  const epoch = await orReason(runEpoch(compiledPyTorch(python, EPOCH, cache, limit)));
  rmSync(cache, { recursive: true, force: true, maxRetries: 3 });
  return typeof epoch === "string" ? epoch : lengthOf(epoch);
}

export async function compareEpochs({ python, epochRounds, compile }: Settings): Promise<Comparison> {
  const [ours, eager]: Epoch[][] = [[], []];
  let compiled: number[] | string = compile ? [] : SKIPPED;
  for (let round = 0; round < epochRounds; round++) {
    ours.push(await runEpoch(nodegrad(EPOCH)));
    eager.push(await runEpoch(eagerPyTorch(python, EPOCH)));
    requireSameModel(EPOCH, ours[round], eager[round]);
    if (typeof compiled === "string") continue;
    const length = await compiledEpoch(python, eager[round]);
    if (typeof length === "string") compiled = length;
    else compiled.push(length);
  }
  const lean = await runEpoch(leanPyTorch(python, EPOCH));
  const least = (epochs: Epoch[], key: "startSeconds" | "megabytes"): number =>
    Math.min(...epochs.map((epoch) => epoch[key]));
  return {
    parameters: lean.parameters,
    ours: ours.map(lengthOf),
    eager: eager.map(lengthOf),
    compiled,
    startSeconds: [least(ours, "startSeconds"), least(eager, "startSeconds")],
    megabytes: [median(ours.map(({ megabytes }) => megabytes)), least([...eager, lean], "megabytes")],
  };
}
