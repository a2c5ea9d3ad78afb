import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadPredictor, trainImages } from "@nodegrad/tasks";
import sharp from "sharp";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../../test-support/folder.js";
import { backboneWith, writePhotos } from "../tiny.js";

const PROCESSOR = "preprocessor_config.json";

function grey16(level) {
  const samples = Uint16Array.from({ length: 256 }, (_, at) => level(at));
  return sharp(samples, { raw: { width: 16, height: 16, channels: 1 } }).toColourspace("grey16");
}

test("faint differences in bright 16-bit images are learnt, despite a dead pixel", async () => {
  const [photos, out] = [temporaryFolder(), temporaryFolder()];
  for (const [label, level] of Object.entries({ cool: 51210, warm: 51300 })) {
    mkdirSync(join(photos, label));
    for (let index = 0; index < 10; index++)
      await grey16((at) => (at === index ? 0 : level + index + (at % 7))).toFile(join(photos, label, `${index}.png`));
  }
  const from = await backboneWith({ [PROCESSOR]: { size: 16 } });
  await trainImages(photos, { from, out, freeze: true, augment: false, epochs: 15, learningRate: 0.2 });
  const predictions = await (await loadPredictor(out)).predictFile(photos);
  expect(predictions.map(({ label }) => label)).toEqual([...Array(10).fill("cool"), ...Array(10).fill("warm")]);
});

test("copies of an image stay on one side, and a run keeps a size that is not square", async () => {
  const [photos, out] = [await writePhotos(temporaryFolder()), temporaryFolder()];
  const copies = await writePhotos(temporaryFolder());
  for (const label of ["red", "blue"]) cpSync(join(copies, label), join(photos, label, "again"), { recursive: true });
  const from = await backboneWith({ [PROCESSOR]: { size: { height: 32, width: 16 } } });
  const { metrics } = await trainImages(photos, { from, out, epochs: 1, validationFraction: 0.24 });
  expect(metrics.split).toMatchObject({ training: 32, validation: 8 });
  expect(JSON.parse(readFileSync(join(out, "preprocessing.json"), "utf8"))).toMatchObject({ size: 32, width: 16 });
  expect(await (await loadPredictor(out)).predictFile(copies)).toHaveLength(20);
});
