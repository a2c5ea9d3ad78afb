import {
  AdamW,
  crossEntropy,
  type Module,
  randn,
  SGD,
  type Tensor,
  Trainer,
  type TrainerOptions,
  tensor,
} from "nodegrad";
import { blocks, CLASSES, dense, inverted, normed, pooled, residual, separable, tower, uNet } from "./architectures.js";
import { networkOf, type Part } from "./networks.js";

/** Plain data, which is handed to each side as JSON. */
export interface Workload {
  readonly parts: readonly Part[];
  /** Of the input, which is ids if the first part is an embedding. */
  readonly shape: readonly number[];
  /** What has a label. Default "sample". */
  readonly labelled?: "sample" | "token" | "pixel";
  /** Otherwise SGD with momentum. */
  readonly adam?: boolean;
}

const TOKENS = { labelled: "token", adam: true } as const;

export const WORKLOADS: Readonly<Record<string, Workload>> = {
  tiny: { parts: dense([16, 32, CLASSES]), shape: [32, 16] },
  mlp: { parts: dense([784, 512, 512, CLASSES]), shape: [128, 784] },
  "mlp-norm": {
    parts: dense([300, 1000, 1000, 500, CLASSES], (width) => [["layerNorm", width], ["gelu"], ["dropout", 0.1]]),
    shape: [100, 300],
    adam: true,
  },
  cnn: {
    parts: [...pooled(1, 32), ...pooled(32, 64), ["flatten"], ...dense([3136, 128, CLASSES])],
    shape: [64, 1, 28, 28],
  },
  "cnn-wide": {
    parts: [
      ...pooled(3, 21, 7),
      ...pooled(21, 45, 5),
      ...pooled(45, 77),
      ["flatten"],
      ...dense([77 * 49, 100, CLASSES]),
    ],
    shape: [7, 3, 60, 60],
  },
  resnet20: {
    parts: [...normed(3, 16), ["relu"], ...tower([16, 16, 16, 16, 32, 32, 32, 64, 64, 64], residual)],
    shape: [64, 3, 32, 32],
  },
  resnet18: {
    parts: [
      ...normed(3, 64, 7, 2),
      ["relu"],
      ["maxPool", 3, 2, 1],
      ...tower([64, 64, 64, 128, 128, 256, 256, 512, 512], residual),
    ],
    shape: [12, 3, 128, 128],
  },
  depthwise: {
    parts: [...normed(3, 32, 3, 2), ["relu6"], ...tower([32, 64, 64, 128, 128, 256, 256], separable)],
    shape: [32, 3, 96, 96],
  },
  mobile: {
    parts: [
      ...normed(3, 18, 3, 2),
      ["hardSwish"],
      ...tower([18, 18, 26, 26, 42, 42, 90], (inputs, outputs) =>
        inverted(inputs, outputs, inputs < 26 ? 3 : 5, "hardSwish"),
      ),
    ],
    shape: [10, 3, 80, 80],
  },
  unet: { parts: uNet([24, 48, 96], 8), shape: [3, 3, 96, 96], labelled: "pixel", adam: true },
  "unet-single": { parts: uNet([20, 40, 80, 160], 4), shape: [1, 3, 104, 136], labelled: "pixel", adam: true },
  lstm: {
    parts: [
      ["embedding", 5000, 128],
      ["lstm", 128, 256, 2],
      ["linear", 256, CLASSES],
    ],
    shape: [24, 70],
    ...TOKENS,
  },
  transformer: { parts: blocks(4, 256, 4), shape: [16, 128, 256], ...TOKENS },
  "transformer-512": { parts: blocks(3, 256, 4, { dropout: 0.1 }), shape: [4, 512, 256], ...TOKENS },
  "decoder-1024": { parts: blocks(2, 384, 6, { causal: true }), shape: [1, 1024, 384], ...TOKENS },
};

/** Three of those, as any number of equal blocks, on a batch that takes little time beside compilation. */
export const STACKS: Readonly<Record<string, (depth: number) => Workload>> = {
  mlp: (depth) => ({ parts: dense([...Array<number>(depth + 1).fill(512), CLASSES]), shape: [16, 512] }),
  resnet20: (depth) => ({ parts: tower(Array(depth + 1).fill(16), residual), shape: [16, 16, 16, 16] }),
  transformer: (depth) => ({ parts: blocks(depth, 256, 4), shape: [4, 32, 256], ...TOKENS }),
};

export type Batch = Record<string, Tensor>;

export function setUp(
  workload: Workload,
  options: Partial<TrainerOptions<Batch>> = {},
): { model: Module; trainer: Trainer; batch: Batch } {
  const { parts, labelled, adam } = workload;
  const model = networkOf(parts);
  const optimizer = adam ? new AdamW({ learningRate: 1e-4 }) : new SGD({ learningRate: 0.01, momentum: 0.9 });
  const loss = ({ x, y }: Batch): Tensor =>
    labelled === "token"
      ? crossEntropy(model.forward(x).reshape([-1, CLASSES]), y.flatten())
      : crossEntropy(model.forward(x), y);
  return { model, trainer: new Trainer({ model, optimizer, loss, ...options }), batch: batchFor(workload) };
}

/** 0, `step`, 2 `step`, …, modulo `limit`. */
function counting(shape: readonly number[], step: number, limit: number): Tensor {
  const length = shape.reduce((a, b) => a * b);
  return tensor(
    BigInt64Array.from({ length }, (_, index) => BigInt((index * step) % limit)),
    { shape },
  );
}

export function batchFor({ parts: [first], shape, labelled = "sample" }: Workload): Batch {
  const labels = { sample: shape.slice(0, 1), token: shape.slice(0, 2), pixel: shape.toSpliced(1, 1) }[labelled];
  return {
    x: first[0] === "embedding" ? counting(shape, 37, first[1]) : randn(shape),
    y: counting(labels, 1, CLASSES),
  };
}

/** A whole `trainer.step`, from the batch going in to the loss coming out. */
export function stepOf(workload: Workload): () => number {
  const { trainer, batch } = setUp(workload);
  return () => trainer.step(batch);
}
