import { basename } from "node:path";
import { isRecord } from "@nodegrad/base/internal";
import { BatchNorm2d, Conv2d, MaxPool2d, type Module, ReLU, Sequential } from "@nodegrad/layers";
import type { OnnxModule } from "@nodegrad/onnx";
import { NodegradError, type Tensor, zeros } from "@nodegrad/tensor";
import type { Encoder } from "../backbone/classifier.js";
import { checkTrainable, loadBackbone, STATES } from "../backbone/load.js";
import { companion, findSource, type Json, PREPROCESSOR_CONFIG, type Source } from "../backbone/source.js";
import type { Batch } from "../run/batches.js";
import { PREPROCESSING_FILE } from "../run/folder.js";
import type { Context } from "../run/recipe.js";
import { option, quoted } from "../run/words.js";
import { type ImagesOptions, WHERE } from "./options.js";
import { INPUT, isColour, isPreprocessing, type Preprocessing, SIZES } from "./pixels.js";

export interface ImageEncoder<Body extends Module> extends Encoder<Body> {
  readonly preprocessing: Preprocessing;
  readonly learningRate: number;
  readonly hash: string;
}

export const MODEL_FILE = "model.onnx";
const IMAGENET = { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };
const CHANNELS = [3, 16, 32, 64, 128];

/** The images' own side, rounded up to a multiple of 32, within bounds. */
function fitted(side: number, least: number, most: number): number {
  return Math.min(Math.max(32 * Math.ceil(side / 32), least), most);
}

function exampleOf({ size }: Preprocessing): Batch {
  return { [INPUT]: zeros([2, 3, size, size], { device: "cpu" }) };
}

/** Four convolutions with batch norm, halving the image between them, and then each channel's mean. */
export function newEncoder(side: number, options: ImagesOptions): ImageEncoder<Sequential> {
  const { size = fitted(side, 32, 64), mean = IMAGENET.mean, deviation = IMAGENET.deviation } = options;
  const preprocessing = { size, mean, deviation };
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

/** Hugging Face's processors write a size as a number, or under one of several keys. */
function configured(config: Json): { size?: unknown; mean?: readonly number[]; deviation?: readonly number[] } {
  const stated = (config.do_center_crop !== false && config.crop_size) || config.size;
  const size = isRecord(stated) ? (stated.height ?? stated.shortest_edge) : stated;
  const isPlain = config.do_normalize === false;
  const [mean, deviation] = isPlain
    ? [0, 1].map((value) => [value, value, value])
    : [config.image_mean, config.image_std];
  if (!isColour(mean) || !isColour(deviation)) return { size };
  const scale = config.do_rescale === false ? 255 : 255 * Number(config.rescale_factor ?? 1 / 255);
  return { size, mean: mean.map((value) => value / scale), deviation: deviation.map((value) => value / scale) };
}

/** What the model was trained with: an earlier run's preprocessing, or else that of its Hugging Face processor. */
async function trainedWith(source: Source): Promise<ReturnType<typeof configured>> {
  const ofRun = basename(source.model) === MODEL_FILE ? await companion(source, PREPROCESSING_FILE) : undefined;
  return isPreprocessing(ofRun) ? ofRun : configured((await companion(source, PREPROCESSOR_CONFIG)) ?? {});
}

/** A model may declare free sides and yet take only one, as a transformer with learnt positions does. */
function statesOf(backbone: OnnxModule, probe: Batch, file: string, size: number): Tensor {
  try {
    return backbone.forward(probe)[STATES];
  } catch (cause) {
    if (!(cause instanceof NodegradError && cause.code === "SHAPE_MISMATCH")) throw cause;
    const problem = `does not take images of ${size}×${size}. Set ${option("size")} to the side that it was trained on. ${cause.message}`;
    throw new NodegradError("SHAPE_MISMATCH", file, problem, { cause });
  }
}

export async function pretrainedEncoder(
  from: string | URL,
  side: number,
  options: ImagesOptions,
  context: Context,
): Promise<ImageEncoder<OnnxModule>> {
  const source = await findSource(WHERE, from, context);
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

  const config = await trainedWith(source);
  const fixed = sides.filter((size) => typeof size === "number");
  const preprocessing = {
    size: options.size ?? fixed[0] ?? config.size ?? fitted(side, 64, 224),
    mean: options.mean ?? config.mean ?? IMAGENET.mean,
    deviation: options.deviation ?? config.deviation ?? IMAGENET.deviation,
  };
  if (fixed.some((size) => size !== preprocessing.size) || !isPreprocessing(preprocessing))
    throw refusal(
      `takes images of ${sides.join("×")}, and would get squares of ${preprocessing.size}. The side must fit, and be ${SIZES}.`,
    );

  const adapted = (planes: Tensor): Tensor => {
    const own = isColoured ? planes : planes.mean(1).unsqueeze(1);
    return isLast ? own.permute([0, 2, 3, 1]) : own;
  };
  const example = exampleOf(preprocessing);
  const probe = { [input.name]: adapted(example[INPUT].copyTo(context.device)) };
  const states = statesOf(backbone, probe, source.model, preprocessing.size);
  if (states.dtype !== "float32" || states.shape.length < 2 || states.shape.length > 4 || states.shape[0] !== 2)
    throw refusal(
      `gives ${states.dtype} ${quoted(states.shape.join("×"))} for 2 images, which are no features. Set ${option("cut")}.`,
    );
  if (!options.freeze) checkTrainable(source, backbone, probe, `Set ${option("freeze")}, or name the float32 model.`);
  // A sequence of patches has its features last. So has a map whose middle axes are the image's.
  const [, first, second, third] = states.shape;
  const axes = [[], [1], first === second && second !== third ? [1, 2] : [2, 3]][states.shape.length - 2];
  const pooled = (x: Tensor): Tensor => (axes.length > 0 ? x.mean(axes) : x);
  const hasBatchNorm = backbone.nodes.some(({ type }) => type === "BatchNormalization");
  return {
    preprocessing,
    // With batch norm folded into them, weights bear only smaller steps.
    learningRate: hasBatchNorm ? 5e-4 : 1e-4,
    hasBatchNorm,
    hash,
    width: pooled(states).shape[1],
    example,
    // The export would inherit the backbone's free channels and sides.
    dynamicAxes: { [INPUT]: { 1: null, 2: null, 3: null } },
    body: () => backbone,
    features: (body, inputs) => pooled(body.forward(adapted(inputs[INPUT]))[STATES]),
  };
}
