import { createHash } from "node:crypto";
import { isRecord } from "@nodegrad/base/internal";
import { type Tensor, tensor } from "@nodegrad/tensor";

/** What preprocessing.json holds. */
export interface Preprocessing {
  readonly size: number;
  readonly mean: readonly number[];
  readonly deviation: readonly number[];
}

/** Where the output's pixels come from. Those past an edge repeat it. */
export interface Move {
  readonly right: number;
  readonly down: number;
  readonly mirrored: boolean;
}

export const INPUT = "pixel_values";
export const SIZES = "a whole number from 16 to 1024";
const STILL: Move = { right: 0, down: 0, mirrored: false };

export function isSize(value: unknown): value is number {
  return typeof value === "number" && Number.isInteger(value) && value >= 16 && value <= 1024;
}

export function isColour(value: unknown): value is number[] {
  return Array.isArray(value) && value.length === 3 && value.every(Number.isFinite);
}

export function isPreprocessing(value: unknown): value is Preprocessing {
  return isRecord(value) && isSize(value.size) && isColour(value.mean) && isColour(value.deviation);
}

/** A shift of up to a sixteenth of the side. It depends on its key alone, so a resumed run draws the same. */
export function randomMove(key: readonly number[], size: number, mayMirror: boolean): Move {
  const [bits, reach] = [createHash("sha256").update(key.join()).digest(), Math.floor(size / 16)];
  const shift = (at: number): number => (bits.readUInt32LE(at) % (2 * reach + 1)) - reach;
  return { right: shift(0), down: shift(4), mirrored: mayMirror && bits[8] < 128 };
}

/** Squares of RGB bytes as [images, 3, size, size], standardized. */
export function planesOf(
  images: readonly Uint8Array[],
  { size, mean, deviation }: Preprocessing,
  moves: readonly Move[] = [],
): Tensor {
  const data = new Float32Array(images.length * 3 * size * size);
  const inside = (place: number): number => Math.min(Math.max(place, 0), size - 1);
  let filled = 0;
  for (const [index, pixels] of images.entries()) {
    const { right, down, mirrored } = moves[index] ?? STILL;
    const columns = new Int32Array(size).map((_, x) => 3 * inside((mirrored ? size - 1 - x : x) - right));
    for (let channel = 0; channel < 3; channel++) {
      const levels = new Float32Array(256).map((_, level) => (level / 255 - mean[channel]) / deviation[channel]);
      for (let y = 0; y < size; y++) {
        const row = 3 * size * inside(y - down) + channel;
        for (let x = 0; x < size; x++) data[filled++] = levels[pixels[row + columns[x]]];
      }
    }
  }
  return tensor(data, { shape: [images.length, 3, size, size], device: "cpu", copy: false });
}
