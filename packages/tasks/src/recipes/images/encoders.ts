import { BatchNorm2d, Conv2d, MaxPool2d, type Module, ReLU, Sequential } from "@nodegrad/layers";
import { contentsOf } from "@nodegrad/layers/internal";
import { definitionOf, PretrainedModel } from "@nodegrad/models/internal";
import { NodegradError, type Tensor, zeros } from "@nodegrad/tensor";
import type { Encoder } from "../../backbone/classifier.js";
import { type Backbone, checkTrainable, loadBackbone, STATES, sourceOf } from "../../backbone/load.js";
import { adapted } from "../../backbone/options.js";
import type { Batch } from "../../run/batches.js";
import type { Context } from "../../run/job.js";
import { option, quoted } from "../../run/words.js";
import { levelsFor } from "./depth.js";
import { type ImagesOptions, WHERE } from "./options.js";
import { INPUT } from "./pixels.js";
import type { ImageSet } from "./prepare.js";
import { type Geometry, isPreprocessing, type Preprocessing, SIZES } from "./preprocessing.js";
import { type Expected, expectedBy, IMAGENET } from "./processor.js";
import { rescalingIn } from "./rescaling.js";

export interface ImageEncoder<Body extends Module> extends Encoder<Body> {
  readonly preprocessing: Preprocessing;
  readonly learningRate: number;
  readonly hash: string;
}

const CHANNELS = [3, 16, 32, 64, 128];

/** The images' own side, rounded up to a multiple of 32, within bounds. */
function fitted(side: number, least: number, most: number): number {
  return Math.min(Math.max(32 * Math.ceil(side / 32), least), most);
}

function exampleOf({ size, width = size }: Geometry): Batch {
  return { [INPUT]: zeros([2, 3, size, width], { device: "cpu" }) };
}

/** Four convolutions with batch norm, halving the image between them, and then each channel's mean. */
export function newEncoder({ side, spans }: ImageSet, options: ImagesOptions): ImageEncoder<Sequential> {
  const { size = fitted(side, 32, 64), mean = IMAGENET.mean, deviation = IMAGENET.deviation } = options;
  const preprocessing = { size, mean, deviation, levels: levelsFor(spans) };
  const block = (channels: number, index: number) => [
    ...(index > 0 ? [new MaxPool2d(2)] : []),
    new Conv2d(CHANNELS[index], channels, 3, { padding: 1, bias: false }),
    new BatchNorm2d(channels),
    new ReLU(),
  ];
  return {
    preprocessing,
    learningRate: 0.005,
    hasBatchNorm: true,
    hash: "",
    width: CHANNELS[CHANNELS.length - 1],
    example: exampleOf(preprocessing),
    body: () => new Sequential(...CHANNELS.slice(1).flatMap(block)),
    features: (body, inputs) => body.forward(inputs[INPUT]).mean([2, 3]),
  };
}

/** The expected geometry at another size, with the same share cut off. What is usual is left out. */
function geometryAt([size, width]: readonly number[], expected: Expected): Geometry {
  const { size: ownHeight = size, width: ownWidth = ownHeight, resize: own = [ownHeight, ownWidth], kernel } = expected;
  const scaled = (side: number, to: number, from: number): number => Math.floor((side * to) / from);
  const resize =
    typeof own === "number"
      ? scaled(own, Math.max(size, width), Math.max(ownHeight, ownWidth))
      : ([scaled(own[0], size, ownHeight), scaled(own[1], width, ownWidth)] as const);
  return {
    size,
    width: width === size ? undefined : width,
    resize: typeof resize !== "number" && resize[0] === size && resize[1] === width ? undefined : resize,
    kernel: kernel === "cubic" ? undefined : kernel,
  };
}

/** A known architecture's are what its own classifier reads. */
function featuresOf(backbone: Backbone, inputs: Batch | Tensor): Tensor {
  const outputs = backbone.forward(inputs);
  const own = backbone instanceof PretrainedModel ? definitionOf(backbone).architecture.imageFeatures : undefined;
  return own?.(outputs) ?? outputs[STATES];
}

/** A model may declare free sides and yet take only one, as a transformer with learnt positions does. */
function statesOf(backbone: Backbone, probe: Batch, file: string, sides: readonly number[]): Tensor {
  try {
    return featuresOf(backbone, probe);
  } catch (cause) {
    if (!(cause instanceof NodegradError && cause.code === "SHAPE_MISMATCH")) throw cause;
    const problem = `does not take images of ${sides.join("×")}. Set ${option("size")} to the side that it was trained on. ${cause.message}`;
    throw new NodegradError("SHAPE_MISMATCH", file, problem, { cause });
  }
}

export async function pretrainedEncoder(
  from: string | URL,
  { side, spans }: ImageSet,
  options: ImagesOptions,
  context: Context,
): Promise<ImageEncoder<Backbone>> {
  const source = await sourceOf(WHERE, from, options, context);
  const { backbone, hash } = await loadBackbone(source, options, context);
  const refusal = (problem: string) => new NodegradError("UNSUPPORTED", source.model, problem);
  const [input] = backbone.inputs;
  const { shape = [null, 3, null, null] } = input ?? {};
  const isLast = shape[1] !== 1 && shape[1] !== 3 && (shape[3] === 1 || shape[3] === 3);
  const [channels, ...sides] = isLast ? [shape[3], shape[1], shape[2]] : shape.slice(1);
  const isColoured = channels === 3 || typeof channels !== "number";
  if (
    backbone.inputs.length !== 1 ||
    input.dtype !== "float32" ||
    shape.length !== 4 ||
    !(isColoured || channels === 1)
  )
    throw refusal("is no model of images, which has one float32 input of 4 axes, with 1 or 3 channels.");

  const isOverridden = [options.size, options.mean, options.deviation].every((value) => value !== undefined);
  const expected = await expectedBy(source, context.version, isOverridden);
  const graph = backbone instanceof PretrainedModel ? undefined : backbone;
  const stated = sides.map((size) => (typeof size === "number" ? size : undefined));
  const fixed = graph ? stated : [];
  const wanted = [expected.size, expected.width ?? expected.size].map(
    (own, axis) => options.size ?? fixed[axis] ?? fixed[1 - axis] ?? own ?? stated[axis] ?? fitted(side, 64, 224),
  );
  const geometry = geometryAt(wanted, expected);
  if (fixed.some((size, axis) => size && size !== wanted[axis]) || !isPreprocessing({ ...geometry, ...IMAGENET }))
    throw refusal(
      `takes images of ${sides.join("×")}, and would get ${wanted.join("×")}. The sides must fit, and each be ${SIZES}.`,
    );

  const fed = (planes: Tensor): Tensor => {
    const own = !isColoured ? planes.mean(1).unsqueeze(1) : expected.isReversed ? planes.flip(1) : planes;
    return isLast ? own.permute([0, 2, 3, 1]) : own;
  };
  const example = exampleOf(geometry);
  const probe = { [input.name]: fed(example[INPUT].copyTo(context.device)) };
  const states = statesOf(backbone, probe, source.model, wanted);
  if (states.dtype !== "float32" || states.shape.length < 2 || states.shape.length > 4 || states.shape[0] !== 2)
    throw refusal(
      `gives ${states.dtype} ${quoted(states.shape.join("×"))} for 2 images, which are no features. Set ${option("cut")}.`,
    );
  if (!options.freeze) checkTrainable(source, backbone, probe, `Set ${option("freeze")}, or name the float32 model.`);
  // A sequence of patches has its features last. So has a map whose middle axes are the image's.
  const [, first, second, third] = states.shape;
  const misfit = (height: number, width: number): number =>
    Math.abs(Math.log((height * wanted[1]) / (width * wanted[0])));
  const axes = [[], [1], misfit(first, second) < misfit(second, third) ? [1, 2] : [2, 3]][states.shape.length - 2];
  const pooled = (x: Tensor): Tensor => (axes.length > 0 ? x.mean(axes) : x);
  const hasBatchNorm = graph
    ? graph.nodes.some(({ type }) => type === "BatchNormalization")
    : contentsOf(backbone).modules.some((module) => module instanceof BatchNorm2d);
  const usual = (!expected.mean && context.version > 1 && graph && rescalingIn(graph, probe[input.name])) || IMAGENET;
  return {
    preprocessing: {
      ...geometry,
      mean: options.mean ?? expected.mean ?? usual.mean,
      deviation: options.deviation ?? expected.deviation ?? usual.deviation,
      levels: levelsFor(spans, expected.levels),
    },
    // With batch norm folded into them, weights bear only smaller steps. DINOv2 forgets all it knows at 1e-4.
    learningRate: hasBatchNorm ? 5e-4 : graph ? 1e-4 : 1e-5,
    headFactor: hasBatchNorm || graph ? undefined : 100,
    hasBatchNorm,
    hash: expected.isReversed ? `${hash} reversed` : hash,
    width: pooled(states).shape[1],
    example,
    // The export would inherit the backbone's free channels and sides.
    dynamicAxes: { [INPUT]: { 1: null, 2: null, 3: null } },
    body: () => adapted(backbone, options),
    features: (body, inputs) => pooled(featuresOf(body, fed(inputs[INPUT]))),
  };
}
