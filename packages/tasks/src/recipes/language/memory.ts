// Refuses a run that cannot fit, before its weights are read.
import { totalmem } from "node:os";
import { NodegradError } from "@nodegrad/base/internal";
import { type Stored, withCheckpoint } from "@nodegrad/models/internal";
import { room } from "@nodegrad/runtime/internal";
import type { LanguageSource } from "../../language/source.js";
import { option, whole } from "../../run/words.js";
import { MICRO_BATCH_TOKENS } from "./batches.js";

export interface Demand {
  readonly full: boolean;
  readonly quantize: "int8" | "int4" | undefined;
  readonly gradientCheckpointing: boolean;
  readonly replicas: number;
  /** Of the longest micro-batch. */
  readonly tokens: number;
}

const PACKED_BYTES = { int8: 34 / 32, int4: 20 / 32 };
/** The weight, its gradient and their sum, Adam's two moments, and the best epoch's copy. */
const TRAINED_BYTES = 6 * 4;
/** Of the inputs and results of the linear layers, the share that a step keeps. */
const KEPT = { usual: 0.9, checkpointed: 0.25 };
const COMPILED_BYTES = 300e6;

function bytesFor(tensors: readonly Pick<Stored, "name" | "shape" | "dtype">[], demand: Demand): number {
  const { full, quantize, gradientCheckpointing, replicas, tokens } = demand;
  const matrices = tensors.filter(({ shape }) => shape.length === 2);
  const isTable = (name: string): boolean => /(embed_tokens|wte|wpe|shared|lm_head)\.weight$/.test(name);
  let bytes = COMPILED_BYTES;
  for (const {
    name,
    shape: [rows, columns],
    dtype,
  } of matrices) {
    const frozen = quantize ? PACKED_BYTES[isTable(name) ? "int8" : quantize] : dtype === "bfloat16" ? 2 : 4;
    bytes += rows * columns * (full ? TRAINED_BYTES + 8 * (replicas - 1) : frozen);
    if (!isTable(name))
      bytes += 4 * (rows + columns) * tokens * replicas * KEPT[gradientCheckpointing ? "checkpointed" : "usual"];
  }
  return bytes;
}

/** `left` is what this process can still get. */
export async function checkMemory(
  { folder, base }: LanguageSource,
  demand: Demand,
  left = room() || totalmem(),
): Promise<void> {
  const tensors = await withCheckpoint(folder, async (stored) => [...stored.values()]);
  const needed = bytesFor(tensors, demand);
  if (needed <= left) return;
  const changes: [string, Partial<Demand>][] = [
    [`leave out ${option("full")}`, { full: false }],
    [`leave out ${option("replicas")}`, { replicas: 1 }],
    [`set ${option("gradientCheckpointing")}`, { gradientCheckpointing: true }],
    [`set ${option("quantize")} to int8`, { quantize: demand.quantize ?? "int8" }],
    [`set ${option("quantize")} to int4`, { quantize: "int4" }],
    [`set ${option("maxLength")} to 512`, { tokens: Math.min(demand.tokens, MICRO_BATCH_TOKENS) }],
  ];
  let [changed, cures] = [demand, [] as string[]];
  for (const [cure, change] of changes) {
    const before = bytesFor(tensors, changed);
    if (before <= left) break;
    changed = { ...changed, ...change };
    if (bytesFor(tensors, changed) < before)
      cures = [...cures.filter((each) => !(each.endsWith("int8") && cure.endsWith("int4"))), cure];
  }
  const inGb = (bytes: number): string => `${(bytes / 1e9).toFixed(1)} GB`;
  const advice =
    bytesFor(tensors, changed) <= left ? `To make it fit, ${cures.join(", and ")}.` : "Name a smaller model.";
  const problem = `training it on ${whole(demand.tokens)} tokens at a time needs about ${inGb(needed)} of memory, and ${inGb(left)} is free. ${advice}`;
  throw new NodegradError("OUT_OF_MEMORY", base.from, problem);
}
