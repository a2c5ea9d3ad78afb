import { readFile, stat } from "node:fs/promises";
import { NodegradError } from "@nodegrad/tensor";
import sharp, { type Metadata, type Sharp } from "sharp";
import { type Levels, onEightBitScale, spanOf } from "./depth.js";
import type { Geometry } from "./preprocessing.js";

const FORMATS = ["jpeg", "png", "webp"];
const MOST_MEGABYTES = 100;
const MOST_MEGAPIXELS = 120;
const THUMBNAIL = 64;

/** A file's path, or its bytes and what to call them. */
export type Image = string | { readonly name: string; readonly bytes: Uint8Array };

/** Rows of red, green and blue, from 0 to 255. */
export type Pixels = Uint8Array | Float32Array;

type View = Geometry & { readonly levels?: Levels };

export interface Decoded {
  readonly pixels: Pixels;
  /** The side of a square with the original's area. */
  readonly side: number;
  readonly has16Bits: boolean;
  /** The levels that a 16-bit image uses. It is computed on request. */
  span(): Levels | undefined;
}

async function bytesOf(image: Image): Promise<Uint8Array> {
  const size = typeof image === "string" ? (await stat(image)).size : image.bytes.length;
  if (size === 0) throw new Error("it is empty");
  if (size > MOST_MEGABYTES * 1e6) throw new Error(`it is over ${MOST_MEGABYTES} MB, the limit`);
  return typeof image === "string" ? readFile(image) : image.bytes;
}

/** Gives `finish` the image upright. */
async function withImage<T>(image: Image, finish: (upright: Sharp, metadata: Metadata) => Promise<T>): Promise<T> {
  try {
    // sharp's default also refuses the harmless faults that many cameras write.
    const opened = sharp(await bytesOf(image), { failOn: "error", limitInputPixels: false, autoOrient: true });
    const metadata = await opened.metadata();
    const { format, width, height } = metadata;
    if (!FORMATS.includes(format)) throw new Error(`it is ${format}, and not JPEG, PNG or WebP`);
    if (width * height > MOST_MEGAPIXELS * 1e6)
      throw new Error(`it has ${width}×${height} pixels, and the limit is ${MOST_MEGAPIXELS} million`);
    return await finish(opened, metadata);
  } catch (cause) {
    const name = typeof image === "string" ? JSON.stringify(image) : image.name;
    const reason = (cause as Error).message.split("\n")[0];
    throw new NodegradError("BAD_FILE", name, `cannot be read as an image: ${reason}.`, { cause });
  }
}

/** Sides and margins are rounded down, as in transformers. */
function resized(image: Sharp, { autoOrient: own }: Metadata, view: View): Sharp {
  const { size, width = size, resize = [size, width], kernel = "cubic" } = view;
  const [rows, columns] =
    typeof resize === "number"
      ? [own.height, own.width].map((side) => Math.floor((side * resize) / Math.min(own.height, own.width)))
      : resize;
  image.resize(columns, rows, { fit: "fill", kernel });
  if (rows === size && columns === width) return image;
  return image.extract({ top: (rows - size) >> 1, left: (columns - width) >> 1, height: size, width });
}

/** In sRGB, and on white where it was transparent. */
async function decoded(upright: Sharp, metadata: Metadata, view: View): Promise<Decoded> {
  const image = resized(upright, metadata, view);
  const facts = { side: Math.sqrt(metadata.width * metadata.height), has16Bits: metadata.depth === "ushort" };
  if (!facts.has16Bits || !view.levels) {
    const pixels = await image.flatten({ background: "#fff" }).toColourspace("srgb").raw().toBuffer();
    return { ...facts, pixels, span: () => undefined };
  }
  // sharp works on 16-bit colours in P3 if they have a profile, and leaves them there unless told.
  if (metadata.hasProfile && metadata.space === "rgb16") image.withIccProfile("srgb");
  const bytes = await image.ensureAlpha().toColourspace("rgb16").raw({ depth: "ushort" }).toBuffer();
  const samples = new Uint16Array(new Uint8Array(bytes).buffer);
  return { ...facts, pixels: onEightBitScale(samples, view.levels), span: () => spanOf(samples) };
}

export function decode(image: Image, view: View): Promise<Decoded> {
  return withImage(image, (upright, metadata) => decoded(upright, metadata, view));
}

export function thumbnail(image: Image, levels: Levels | undefined): Promise<string> {
  return withImage(image, async (upright, metadata) => {
    const sides = [metadata.autoOrient.height, metadata.autoOrient.width];
    const [height, width] = sides.map((side) => Math.ceil((side * THUMBNAIL) / Math.max(...sides)));
    const { pixels } = await decoded(upright, metadata, { size: height, width, levels });
    const bytes = await sharp(Uint8ClampedArray.from(pixels), { raw: { height, width, channels: 3 } })
      .png()
      .toBuffer();
    return `data:image/png;base64,${bytes.toString("base64")}`;
  });
}
