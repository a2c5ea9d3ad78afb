import { createHash } from "node:crypto";
import { type Tensor, tensor } from "@nodegrad/tensor";
import type { Pixels } from "./decode.js";
import type { Preprocessing } from "./preprocessing.js";

/** Where the output's pixels come from. Those past an edge repeat it. */
export interface Move {
  readonly right: number;
  readonly down: number;
  readonly mirrored: boolean;
}

export const INPUT = "pixel_values";
const STILL: Move = { right: 0, down: 0, mirrored: false };

/** A shift of up to a sixteenth of the side. It depends on its key alone, so a resumed run draws the same. */
export function randomMove(key: readonly number[], size: number, mayMirror: boolean): Move {
  const [bits, reach] = [createHash("sha256").update(key.join()).digest(), Math.floor(size / 16)];
  const shift = (at: number): number => (bits.readUInt32LE(at) % (2 * reach + 1)) - reach;
  return { right: shift(0), down: shift(4), mirrored: mayMirror && bits[8] < 128 };
}

/** As [images, 3, height, width], standardized. */
export function planesOf(
  images: readonly Pixels[],
  { size, width = size, mean, deviation }: Preprocessing,
  moves: readonly Move[] = [],
): Tensor {
  const data = new Float32Array(images.length * 3 * size * width);
  const inside = (place: number, side: number): number => Math.min(Math.max(place, 0), side - 1);
  let filled = 0;
  for (const [index, pixels] of images.entries()) {
    const { right, down, mirrored } = moves[index] ?? STILL;
    const columns = new Int32Array(width).map((_, x) => 3 * inside((mirrored ? width - 1 - x : x) - right, width));
    for (let channel = 0; channel < 3; channel++) {
      const [centre, spread] = [mean[channel], deviation[channel]];
      for (let y = 0; y < size; y++) {
        const row = 3 * width * inside(y - down, size) + channel;
        for (let x = 0; x < width; x++) data[filled++] = (pixels[row + columns[x]] / 255 - centre) / spread;
      }
    }
  }
  return tensor(data, { shape: [images.length, 3, size, width], device: "cpu", copy: false });
}
