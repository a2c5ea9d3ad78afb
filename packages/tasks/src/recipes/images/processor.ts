// What a backbone's folder says of its input, in the files of transformers, timm or an earlier run.
import { basename, join } from "node:path";
import { isRecord, NodegradError } from "@nodegrad/base/internal";
import { CONFIG, type Json, objectIn, PREPROCESSOR_CONFIG, PROCESSOR_CONFIG } from "@nodegrad/models/internal";
import type { Source } from "../../backbone/source.js";
import { PREPROCESSING_FILE } from "../../run/folder.js";
import { option } from "../../run/words.js";
import { isColour, isPreprocessing, type Kernel, type Preprocessing, type Statistics } from "./preprocessing.js";

export const MODEL_FILE = "model.onnx";
export const IMAGENET: Statistics = { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };

export interface Expected extends Partial<Preprocessing> {
  /** Blue comes first. */
  readonly isReversed?: boolean;
}

/** Hears of a setting that cannot be followed. */
type Refuse = (setting: string) => void;
type Sides = [height: number, width: number];

const HALVES = { do_normalize: true, image_mean: 0.5, image_std: 0.5 };
const CLIP = { image_mean: [0.48145466, 0.4578275, 0.40821073], image_std: [0.26862954, 0.26130258, 0.27577711] };
const CROPS = { default_to_square: false, do_center_crop: true };

/** What a class of processor does where its file is silent. */
const DEFAULTS: Record<string, Json> = {
  Beit: HALVES,
  Bit: { ...CLIP, ...CROPS },
  ChineseCLIP: { ...CLIP, ...CROPS },
  CLIP: { ...CLIP, ...CROPS },
  ConvNext: { ...HALVES, default_to_square: false, crop_pct: 224 / 256 },
  DeiT: { ...HALVES, do_center_crop: true },
  EfficientNet: { ...HALVES, include_top: true },
  Levit: { ...CROPS, do_normalize: true },
  MobileNetV1: { ...HALVES, ...CROPS, resample: 2 },
  MobileNetV2: { ...HALVES, ...CROPS, resample: 2 },
  MobileViT: { ...CROPS, do_normalize: false, do_flip_channel_order: true },
  PoolFormer: { ...CROPS, do_normalize: true, crop_pct: 0.9 },
  Siglip: HALVES,
  ViT: { ...HALVES, resample: 2 },
};

/** By Pillow's numbers, and by timm's names. */
const RESAMPLING = new Map<unknown, Kernel>([
  [0, "nearest"],
  [1, "lanczos3"],
  [2, "linear"],
  [3, "cubic"],
  ["nearest", "nearest"],
  ["lanczos", "lanczos3"],
  ["bilinear", "linear"],
  ["bicubic", "cubic"],
]);

/** The steps that are followed, or that change nothing in a batch of RGB images of one size. */
const KNOWN_STEP =
  /^do_(resize|center_crop|rescale|normalize|flip_channel(s|_order)|convert_(rgb|annotations)|reduce_labels|pad)$/;

function kernelOf(config: Json, key: string, refuse: Refuse): Kernel | undefined {
  const kernel = RESAMPLING.get(config[key] ?? 3);
  if (!kernel) refuse(`${key} ${JSON.stringify(config[key])}`);
  return kernel;
}

function colourOf(config: Json, key: string, usual: readonly number[], refuse: Refuse): readonly number[] {
  const values = [config[key] ?? usual].flat();
  const colour = values.length === 1 ? Array(3).fill(values[0]) : values;
  if (isColour(colour) && !(key.endsWith("std") && colour.includes(0))) return colour;
  refuse(`${key} ${JSON.stringify(config[key])}`);
  return usual;
}

/** A size is a number, a pair, or an object with a height and a width. */
function sidesOf(size: unknown): Sides | undefined {
  const sides = isRecord(size) ? [size.height, size.width] : Array.isArray(size) ? size : [size, size];
  return sides.length === 2 && sides.every(Number.isInteger) ? (sides as Sides) : undefined;
}

function cropped(resize: number | Sides, [size, width]: Sides, refuse: Refuse): Expected {
  const [first, second] = sidesOf(resize) ?? [0, 0];
  if (first >= size && second >= width) return { size, width, resize };
  refuse("crop, which is larger than the resized image");
  return {};
}

function processorGeometry(config: Json, family: string, refuse: Refuse): Expected {
  const { size, crop_size: cropSize } = config;
  const shortest = isRecord(size) ? size.shortest_edge : config.default_to_square === false ? size : undefined;
  const edge = typeof shortest === "number" ? shortest : undefined;
  const stated = config.do_resize === false ? undefined : (edge ?? sidesOf(size));
  const crop = config.do_center_crop === false ? undefined : sidesOf(cropSize);
  if (stated === undefined) {
    if (config.do_resize !== false && size) refuse(`size ${JSON.stringify(size)}`);
    else if (config.do_resize === false && crop) refuse("do_center_crop without do_resize");
    return crop ? { size: crop[0], width: crop[1] } : {};
  }
  const sides = sidesOf(stated) as Sides;
  const share = family === "Levit" && edge ? 224 / 256 : Number(config.crop_pct ?? 1);
  const isWarped = family === "ConvNext" && sides[0] >= 384;
  if (share !== 1 && !isWarped) return cropped(Math.floor(sides[0] / share), crop ?? sides, refuse);
  // With no crop, the images of a batch still need one shape, so they are stretched.
  return crop || config.do_center_crop ? cropped(stated, crop ?? sides, refuse) : { size: sides[0], width: sides[1] };
}

/** The processor makes a level x from 0 to 255 into (x × scale - offset - mean) / deviation. */
function processorStatistics(config: Json, refuse: Refuse): Statistics | undefined {
  const keys = ["do_rescale", "rescale_factor", "do_normalize", "image_mean"];
  if (keys.every((key) => config[key] === undefined)) return undefined;
  const rescales = config.do_rescale !== false;
  const scale = rescales ? 255 * Number(config.rescale_factor ?? 1 / 255) : 255;
  const offset = rescales && config.rescale_offset ? 1 : 0;
  if (!(scale > 0)) refuse(`rescale_factor ${JSON.stringify(config.rescale_factor)}`);
  const normalizes = config.do_normalize ?? config.image_mean !== undefined;
  const mean = normalizes ? colourOf(config, "image_mean", IMAGENET.mean, refuse) : [0, 0, 0];
  // With include_top, EfficientNet's divides by the deviation once more.
  const power = (normalizes ? 1 : 0) + (config.include_top ? 1 : 0);
  const deviation = colourOf(config, "image_std", IMAGENET.deviation, refuse);
  return {
    mean: mean.map((value) => (value + offset) / scale),
    deviation: deviation.map((value) => value ** power / scale),
  };
}

function fromProcessor(own: Json, refuse: Refuse): Expected {
  if (isRecord(own.data_config)) return fromTimm(own.data_config, refuse);
  const type = String(own.image_processor_type ?? own.feature_extractor_type);
  const family = type.replace(/(ImageProcessor|FeatureExtractor).*/, "");
  const stated = Object.entries(own).filter(([, value]) => value !== null);
  const config: Json = { ...DEFAULTS[family], ...Object.fromEntries(stated) };
  for (const [key, value] of stated)
    if (value && (key === "pad_size" || (key.startsWith("do_") && !KNOWN_STEP.test(key)))) refuse(key);
  return {
    ...processorGeometry(config, family, refuse),
    ...processorStatistics(config, refuse),
    kernel: kernelOf(config, "resample", refuse),
    isReversed: Boolean(own.do_flip_channel_order ?? own.do_flip_channels ?? config.do_flip_channel_order),
  };
}

function fromTimm(config: Json, refuse: Refuse): Expected {
  const { input_size: shape, crop_pct: share, crop_mode: mode } = config;
  if (mode && mode !== "center" && mode !== "squash") refuse(`crop_mode ${JSON.stringify(mode)}`);
  const sides = Array.isArray(shape) ? sidesOf(shape.slice(-2)) : undefined;
  const resized = sides?.map((side) => Math.floor(side / Number(share ?? 1))) as Sides;
  const isStretched = mode === "squash" || !share;
  return {
    ...(sides && cropped(isStretched ? resized : Math.max(...resized), sides, refuse)),
    mean: colourOf(config, "mean", IMAGENET.mean, refuse),
    deviation: colourOf(config, "std", IMAGENET.deviation, refuse),
    kernel: kernelOf(config, "interpolation", refuse),
  };
}

/** A run of version 1 goes on as it began, with only the size and the statistics of a processor. */
function inVersion1(config: Json): Expected {
  const stated = (config.do_center_crop !== false && config.crop_size) || config.size;
  const size = (isRecord(stated) ? (stated.height ?? stated.shortest_edge) : stated) as number | undefined;
  const { do_normalize, do_rescale, rescale_factor, image_mean, image_std } = config;
  if (do_normalize !== false && !(isColour(image_mean) && isColour(image_std))) return { size };
  return {
    size,
    ...processorStatistics({ do_normalize, do_rescale, rescale_factor, image_mean, image_std }, () => {}),
  };
}

/** With `isOverridden`, the user has said what the model gets, so what cannot be followed is passed over. */
export async function expectedBy(source: Source, version: number, isOverridden: boolean): Promise<Expected> {
  const ofRun = basename(source.model) === MODEL_FILE ? await objectIn(source.folder, PREPROCESSING_FILE) : undefined;
  if (isPreprocessing(ofRun)) return ofRun;
  const processor = await objectIn(source.folder, PREPROCESSOR_CONFIG);
  if (version === 1) return inVersion1(processor ?? {});
  const refuser =
    (name: string): Refuse =>
    (setting) => {
      if (isOverridden) return;
      const problem = `nodegrad cannot follow its ${setting}. To train without it, set ${option("size")}, ${option("mean")} and ${option("deviation")}.`;
      throw new NodegradError("UNSUPPORTED", join(source.folder, name), problem);
    };
  if (processor) return fromProcessor(processor, refuser(PREPROCESSOR_CONFIG));
  const nested = (await objectIn(source.folder, PROCESSOR_CONFIG))?.image_processor;
  if (isRecord(nested)) return fromProcessor(nested, refuser(PROCESSOR_CONFIG));
  const config = (await objectIn(source.folder, CONFIG)) ?? {};
  const timm = config.pretrained_cfg ?? (config.architecture && config.input_size && config);
  return isRecord(timm) ? fromTimm(timm, refuser(CONFIG)) : {};
}
