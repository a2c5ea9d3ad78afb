import { join } from "node:path";
import { loadOnnx } from "@nodegrad/onnx";
import { tensor, zeros } from "@nodegrad/tensor";
import sharp from "sharp";
import { expect, test } from "vitest";
import { decode } from "../dist/recipes/images/decode.js";
import { levelsFor } from "../dist/recipes/images/depth.js";
import { pretrainedEncoder } from "../dist/recipes/images/encoders.js";
import { planesOf } from "../dist/recipes/images/pixels.js";
import { rescalingIn } from "../dist/recipes/images/rescaling.js";
import { backboneWith, plain } from "./tiny.js";

const CONTEXT = { version: 2, device: "cpu", say() {} };
const PROCESSOR = "preprocessor_config.json";
const colours = (values) => tensor(values).reshape([3, 1, 1]);

async function encoderWith(files, options = {}) {
  return pretrainedEncoder(await backboneWith(files), { side: 16, spans: [] }, options, CONTEXT);
}

const bytesOf = async (image) => ({ name: "image", bytes: await image.png().toBuffer() });

test.each([
  [{ "config.json": { pretrained_cfg: { mean: [0, 0.2, 0.4], std: [0.5, 0.5, 0.2] } } }, [2, 0, -2]],
  [{ [PROCESSOR]: { feature_extractor_type: "MobileViTFeatureExtractor" } }, [0, 0.2, 1]],
  [{ [PROCESSOR]: { image_processor_type: "ViTImageProcessorFast" } }, [1, -0.6, -1]],
  [{ [PROCESSOR]: { do_rescale: false, do_normalize: false } }, [255, 51, 0]],
  [{ [PROCESSOR]: { rescale_factor: 1 / 127.5, rescale_offset: true, do_normalize: false } }, [1, -0.6, -1]],
  [{ [PROCESSOR]: { image_mean: 0, image_std: 0.5, include_top: true } }, [4, 0.8, 0]],
  [{ "processor_config.json": { image_processor: { image_mean: [0.2], image_std: [0.4] } } }, [2, 0, -0.5]],
])("the model gets orange as %j says", async (files, expected) => {
  const { preprocessing, features, body } = await encoderWith(files);
  const { pixels } = await decode(await bytesOf(plain({ r: 255, g: 51, b: 0 })), preprocessing);
  const [found] = features(body(), { pixel_values: planesOf([pixels], preprocessing) }).toArray();
  expect(found).toEqual(expected.map((value) => expect.closeTo(value, 3)));
});

test.each([
  [{ size: { shortest_edge: 40 }, crop_size: 32, resample: 2 }, {}, { size: 32, resize: 40, kernel: "linear" }],
  [{ size: { shortest_edge: 40 }, crop_size: 32 }, { size: 16 }, { size: 16, resize: 20 }],
  [{ size: 40, crop_size: { height: 32, width: 32 } }, {}, { size: 32, resize: [40, 40] }],
  [{ size: 40, crop_size: 32, do_center_crop: false }, {}, { size: 40 }],
  [{ size: { height: 32, width: 16 } }, {}, { size: 32, width: 16 }],
  [{ feature_extractor_type: "ConvNextFeatureExtractor", size: 224 }, {}, { size: 224, resize: 256 }],
  [{ feature_extractor_type: "ConvNextFeatureExtractor", size: 384 }, {}, { size: 384 }],
  [{ data_config: { input_size: [3, 224, 224], crop_pct: 0.95 } }, {}, { size: 224, resize: 235 }],
])("the sizes in %j are followed, with the options %j", async (config, options, expected) => {
  const { size, width, resize, kernel } = (await encoderWith({ [PROCESSOR]: config }, options)).preprocessing;
  expect({ size, width, resize, kernel }).toEqual(expected);
});

test("a crop takes the centre of the upright image", async () => {
  const ramp = Uint8Array.from({ length: 20 * 60 }, (_, at) => at % 60);
  const image = sharp(ramp, { raw: { width: 60, height: 20, channels: 1 } }).withMetadata({ orientation: 6 });
  const { pixels } = await decode(await bytesOf(image), { size: 16, resize: 20 });
  expect([pixels.length, pixels[0], pixels.at(-1)]).toEqual([3 * 16 * 16, 22, 37]);
});

test.each([
  [{ do_thumbnail: true }, /do_thumbnail/],
  [{ size: { longest_edge: 64 } }, /longest_edge/],
  [{ resample: 5 }, /resample 5/],
])("%j is refused by name, unless the options say what the model gets", async (config, message) => {
  await expect(encoderWith({ [PROCESSOR]: config })).rejects.toThrow(message);
  const options = { size: 16, mean: [0, 0, 0], deviation: [1, 1, 1] };
  expect((await encoderWith({ [PROCESSOR]: config }, options)).preprocessing).toEqual(options);
});

test.each([
  ["divides by 127.5", (x) => x.div(127.5).sub(1), 1 / 255],
  ["takes off Caffe's means", (x) => x.flip(1).sub(colours([104, 117, 124])), 1 / 255],
  ["standardizes", (x) => x.sub(colours([0.49, 0.46, 0.41])).div(0.22), 1],
  ["changes one standardization into another", (x) => x.mul(0.45).sub(colours([0.03, 0.09, 0.19])), undefined],
  ["only moves axes", (x) => x.transpose(), undefined],
])("a graph that %s gets the levels that it was made for", async (_, front, deviation) => {
  const model = await loadOnnx(join(await backboneWith({}, front), "model.onnx"));
  expect(rescalingIn(model, zeros([2, 3, 16, 16]))?.deviation[0]).toBe(deviation);
});

test.each([
  [
    [20, 210],
    [0, 255],
  ],
  [
    [100, 3000],
    [0, 4095],
  ],
  [
    [900, 64000],
    [0, 65535],
  ],
  [
    [60000, 60200],
    [60000, 60200],
  ],
])("16-bit images that use the levels %j are read from %j, despite a blank frame", (span, levels) => {
  expect(levelsFor([...Array(19).fill(span), [65535, 65535]])).toEqual(levels);
});

test("16-bit colours with a profile come out in sRGB", async () => {
  const image = plain({ r: 200, g: 80, b: 40 }).toColourspace("rgb16").withIccProfile("p3");
  const file = await bytesOf(image);
  const deep = await decode(file, { size: 16, levels: [0, 65535] });
  expect([...deep.pixels.slice(0, 3)]).toEqual([200, 80, 40].map((level) => expect.closeTo(level, -0.5)));
});
