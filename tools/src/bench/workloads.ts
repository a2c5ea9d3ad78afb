import {
  AdamW,
  AdaptiveAvgPool2d,
  BatchNorm2d,
  Conv2d,
  crossEntropy,
  Flatten,
  Identity,
  type Layer,
  Linear,
  MaxPool2d,
  Module,
  ReLU,
  ReLU6,
  randn,
  Sequential,
  SGD,
  type Tensor,
  Trainer,
  type TrainerOptions,
  TransformerBlock,
  tensor,
} from "nodegrad";

export interface Workload {
  readonly layers: () => Layer[];
  readonly shape: readonly number[];
  /** With a label for each token, and AdamW. The others have one for each sample, and SGD with momentum. */
  readonly isSequence?: boolean;
}

function dense(...widths: number[]): Layer[] {
  return widths
    .slice(1)
    .flatMap((outputs, index) => [new Linear(widths[index], outputs), new ReLU()])
    .slice(0, -1);
}

function stage(inputs: number, outputs: number): Layer[] {
  return [new Conv2d(inputs, outputs, 3, { padding: 1 }), new ReLU(), new MaxPool2d(2)];
}

function normed(inputs: number, outputs: number, kernel = 3, stride = 1, groups = 1): Layer[] {
  return [
    new Conv2d(inputs, outputs, kernel, { stride, padding: kernel >> 1, groups, bias: false }),
    new BatchNorm2d(outputs),
  ];
}

class Residual extends Module {
  body: Layer;
  shortcut: Layer;

  constructor(inputs: number, outputs: number) {
    super();
    const stride = outputs / inputs;
    this.body = new Sequential(...normed(inputs, outputs, 3, stride), new ReLU(), ...normed(outputs, outputs));
    this.shortcut = stride === 1 ? new Identity() : new Sequential(...normed(inputs, outputs, 1, stride));
  }

  forward(x: Tensor): Tensor {
    return this.body.forward(x).add(this.shortcut.forward(x)).relu();
  }
}

function separable(inputs: number, outputs: number): Layer {
  return new Sequential(
    ...normed(inputs, inputs, 3, outputs / inputs, inputs),
    new ReLU6(),
    ...normed(inputs, outputs, 1),
    new ReLU6(),
  );
}

/** A block from each width to the next, and a classifier. */
function tower(widths: readonly number[], block: (inputs: number, outputs: number) => Layer): Layer[] {
  const blocks = widths.slice(1).map((outputs, index) => block(widths[index], outputs));
  return [...blocks, new AdaptiveAvgPool2d(1), new Flatten(), new Linear(widths[widths.length - 1], 10)];
}

function encoder(): Layer {
  return new TransformerBlock(256, 4, { feedForward: 1024, dropout: 0, activation: "gelu", normFirst: true });
}

/** The same as in ../../python/peer.py. */
export const WORKLOADS: Readonly<Record<string, Workload>> = {
  tiny: { layers: () => dense(16, 32, 10), shape: [32, 16] },
  mlp: { layers: () => dense(784, 512, 512, 10), shape: [128, 784] },
  cnn: {
    layers: () => [...stage(1, 32), ...stage(32, 64), new Flatten(), ...dense(3136, 128, 10)],
    shape: [64, 1, 28, 28],
  },
  resnet20: {
    layers: () => [
      ...normed(3, 16),
      new ReLU(),
      ...tower([16, 16, 16, 16, 32, 32, 32, 64, 64, 64], (a, b) => new Residual(a, b)),
    ],
    shape: [64, 3, 32, 32],
  },
  depthwise: {
    layers: () => [...normed(3, 32, 3, 2), new ReLU6(), ...tower([32, 64, 64, 128, 128, 256, 256], separable)],
    shape: [32, 3, 96, 96],
  },
  transformer: {
    layers: () => [...Array.from({ length: 4 }, encoder), new Linear(256, 10)],
    shape: [16, 128, 256],
    isSequence: true,
  },
};

/** Three of those, as any number of equal blocks, on a batch that takes little time beside compilation. */
export const STACKS: Readonly<Record<string, (depth: number) => Workload>> = {
  mlp: (depth) => ({ layers: () => dense(...Array<number>(depth + 1).fill(512), 10), shape: [16, 512] }),
  resnet20: (depth) => ({
    layers: () => tower(Array(depth + 1).fill(16), (a, b) => new Residual(a, b)),
    shape: [16, 16, 16, 16],
  }),
  transformer: (depth) => ({
    layers: () => [...Array.from({ length: depth }, encoder), new Linear(256, 10)],
    shape: [4, 32, 256],
    isSequence: true,
  }),
};

export type Batch = Record<string, Tensor>;

export function setUp(
  workload: Workload,
  options: Partial<TrainerOptions<Batch>> = {},
): { model: Module; trainer: Trainer; batch: Batch } {
  const { layers, isSequence } = workload;
  const model = new Sequential(...layers());
  const optimizer = isSequence ? new AdamW({ learningRate: 1e-4 }) : new SGD({ learningRate: 0.01, momentum: 0.9 });
  const loss = ({ x, y }: Batch): Tensor => crossEntropy(model.forward(x).reshape([-1, 10]), y.flatten());
  return { model, trainer: new Trainer({ model, optimizer, loss, ...options }), batch: batchFor(workload) };
}

export function batchFor({ shape, isSequence }: Workload): Batch {
  const labelShape = shape.slice(0, isSequence ? 2 : 1);
  const labels = BigInt64Array.from({ length: labelShape.reduce((a, b) => a * b) }, (_, index) => BigInt(index % 10));
  return { x: randn(shape), y: tensor(labels, { shape: labelShape }) };
}

/** A whole `trainer.step`, from the batch going in to the loss coming out. */
export function stepOf(workload: Workload): () => number {
  const { trainer, batch } = setUp(workload);
  return () => trainer.step(batch);
}
