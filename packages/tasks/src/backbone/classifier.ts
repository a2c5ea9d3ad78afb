import { crossEntropy, Linear, Module } from "@nodegrad/layers";
import { type DynamicAxes, saveOnnx } from "@nodegrad/onnx";
import { NodegradError, type Tensor, tensor } from "@nodegrad/tensor";
import { allRows, type Batch, outputsOf, type Samples, sorted } from "../run/batches.js";
import type { Context, Job } from "../run/job.js";
import type { Defaults } from "../run/options.js";
import { passOver } from "../run/progress.js";
import type { Split } from "../run/split.js";
import { counted, whole } from "../run/words.js";
import { scheduled, scheduledWithHead } from "./schedule.js";

/** Turns a batch into one vector for each sample. */
export interface Encoder<Body extends Module> {
  readonly width: number;
  readonly hasBatchNorm?: boolean;
  /** How many times the body's learning rate the head's is. Default 10. */
  readonly headFactor?: number;
  /** Called with the random stream seeded. */
  body(): Body;
  features(body: Body, inputs: Batch): Tensor;
  /** For the export. */
  readonly example: Batch;
  readonly dynamicAxes?: DynamicAxes;
}

/** What a linear layer on an encoder is to learn. */
export interface Classes extends Omit<Samples, "indices"> {
  readonly count: number;
  readonly ids: Int32Array;
  readonly split: Split;
}

/** With `"once"`, the body is frozen and its inputs do not change, so its features are computed before training. */
export type Mode = "new" | "tuned" | "adapted" | "frozen" | "once";

class Classifier<Body extends Module> extends Module {
  readonly body: Body;
  readonly head: Linear;

  constructor(body: Body, head: Linear) {
    super();
    this.body = body;
    this.head = head;
  }
}

export type ClassifierJob = Pick<Job, "training" | "validation" | "split" | "build" | "optimizer" | "loss" | "save"> & {
  logits(model: Module, batch: Batch): Tensor;
};

const MOST_FEATURES = 500_000_000;
export const BATCH_SIZE = 32;

/** A head on features that are computed once costs so little that it trains until it stops gaining. */
export const HEAD_DEFAULTS: Defaults = { epochs: 200, patience: 10, batchSize: BATCH_SIZE, learningRate: 0.003 };

export async function classifierJob<Body extends Module>(
  encoder: Encoder<Body>,
  classes: Classes,
  mode: Mode,
  context: Context,
): Promise<ClassifierJob> {
  const { ids, split, compare } = classes;
  const labelled = (indices: Int32Array, inputs: Omit<Samples, "indices">): Samples => ({
    indices,
    compare: inputs.compare,
    batch: async (samples, epoch) => ({
      ...(await inputs.batch(samples, epoch)),
      labels: tensor(
        samples.map((sample) => ids[sample]),
        { device: "cpu" },
      ),
    }),
  });
  const isFrozen = mode === "frozen" || mode === "once";
  const newBody = (): Body => (isFrozen ? encoder.body().freeze().keepInEval() : encoder.body());
  const newHead = (): Linear => new Linear(encoder.width, classes.count);
  const joined = (model: Module): Classifier<Body> =>
    model instanceof Linear ? new Classifier(newBody(), model) : (model as Classifier<Body>);
  const logits = (model: Module, batch: Batch): Tensor =>
    model instanceof Linear
      ? model.forward(batch.features)
      : joined(model).head.forward(encoder.features(joined(model).body, batch));

  const inputs =
    mode === "once" ? await featuresOf(encoder, newBody(), classes, context) : { batch: classes.batch, compare };
  return {
    training: { ...labelled(split.training, inputs), hasBatchNorm: encoder.hasBatchNorm && !isFrozen },
    validation: sorted(labelled(split.validation, inputs)),
    split: split.method,
    build: () => (mode === "once" ? newHead() : new Classifier(newBody(), newHead())),
    optimizer: {
      new: scheduled,
      tuned: (rate: number, steps: number) => scheduledWithHead(rate, steps, encoder.headFactor),
      adapted: scheduled,
      frozen: scheduled,
      once: undefined,
    }[mode],
    logits,
    loss: (model, batch) => crossEntropy(logits(model, batch), batch.labels),
    save: (trained, path) => {
      const [model, { example, dynamicAxes }] = [joined(trained), encoder];
      return saveOnnx(path, model, {
        inputs: example,
        dynamicAxes,
        forward: (given) => ({ logits: logits(model, given) }),
      });
    },
  };
}

async function featuresOf<Body extends Module>(
  { width, features }: Encoder<Body>,
  body: Body,
  { ids, batch, compare }: Classes,
  context: Context,
): Promise<Omit<Samples, "indices">> {
  if (ids.length * width > MOST_FEATURES) {
    const problem = `${counted(ids.length, "sample")} with ${whole(width)} features each make over ${whole(MOST_FEATURES)}, the limit. Use a part of the data.`;
    throw new NodegradError("TOO_LARGE", "freeze", problem);
  }
  const all = sorted({ indices: ids.map((_, sample) => sample), batch, compare });
  const progress = passOver("Computing the frozen backbone's features once", ids.length, context);
  const outputs = outputsOf(all, BATCH_SIZE, context.device, (inputs) => features(body, inputs));
  const rows = await allRows(outputs, ids.length, progress);
  const places = new Int32Array(ids.length);
  for (const [place, sample] of all.indices.entries()) places[sample] = place;
  return {
    batch: (samples) => {
      const data = new Float32Array(samples.length * width);
      for (const [row, sample] of samples.entries())
        data.set(rows.subarray(places[sample] * width, (places[sample] + 1) * width), row * width);
      return { features: tensor(data, { shape: [samples.length, width], device: "cpu" }) };
    },
  };
}
