// What MiniLM is trained on. Every side reads the same file, so that none has to imitate a random generator.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CACHE_FOLDER } from "../download.js";

export interface TextBatch {
  /** Without padding, whose id is 0. */
  readonly ids: number[][];
  readonly labels: number[];
}

export const TEXTS_FILE: string = join(CACHE_FOLDER, "bench", "texts.json");
export const EPOCH = "minilm-epoch";
/** A model that is fine-tuned whole, with a new head of ten classes and its own dropout, and the shape of its input. */
export const CHECKPOINTS: Readonly<Record<string, { readonly from: string; readonly shape: readonly number[] }>> = {
  distilbert: { from: "distilbert/distilbert-base-uncased", shape: [16, 128] },
  "vit-base": { from: "google/vit-base-patch16-224", shape: [8, 3, 224, 224] },
  resnet50: { from: "microsoft/resnet-50", shape: [16, 3, 224, 224] },
};
export const FINE_TUNINGS: readonly string[] = ["minilm-full", "minilm-lora", EPOCH, ...Object.keys(CHECKPOINTS)];
export const EPOCH_STEPS = 63;

const BATCH = 16;
const [SHORTEST, LONGEST] = [5, 256];

export function writeTexts(): void {
  let state = 2024;
  /** Park and Miller's generator, in (0, 1). */
  const random = (): number => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const batchOf = (lengths: number[]): TextBatch => ({
    ids: lengths.map((length) => Array.from({ length }, () => 1000 + Math.floor(random() * 29000))),
    labels: lengths.map(() => Math.floor(random() * 10)),
  });
  // Even on a logarithmic scale, since short texts are the more common.
  const count = EPOCH_STEPS * BATCH;
  const lengths = Array.from({ length: count }, (_, at) =>
    Math.round(SHORTEST * (LONGEST / SHORTEST) ** (at / (count - 1))),
  );
  const epoch = Array.from({ length: EPOCH_STEPS }, (_, at) => ({ at: at * BATCH, key: random() }))
    .sort((a, b) => a.key - b.key)
    .map(({ at }) => batchOf(lengths.slice(at, at + BATCH)));
  mkdirSync(dirname(TEXTS_FILE), { recursive: true });
  writeFileSync(TEXTS_FILE, JSON.stringify({ epoch, even: [batchOf(Array(BATCH).fill(64))] }));
}

export function readTexts(workload: string): TextBatch[] {
  return JSON.parse(readFileSync(TEXTS_FILE, "utf8"))[workload === EPOCH ? "epoch" : "even"];
}

export const MINILM = ["Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"] as const;
