import { isRecord } from "@nodegrad/base/internal";
import { isLevels, type Levels } from "./depth.js";

export const KERNELS = ["nearest", "linear", "cubic", "lanczos3"] as const;
export type Kernel = (typeof KERNELS)[number];

/** How an image gets the model's size. */
export interface Geometry {
  /** The height, and unless `width` is given also the width. */
  readonly size: number;
  readonly width?: number;
  /** The image first gets this shorter side, or this height and width, and then its centre is cut out. */
  readonly resize?: number | readonly [height: number, width: number];
  /** Default "cubic". */
  readonly kernel?: Kernel;
}

/** Of red, green and blue from 0 to 1. */
export interface Statistics {
  readonly mean: readonly number[];
  readonly deviation: readonly number[];
}

/** What preprocessing.json holds. */
export interface Preprocessing extends Geometry, Statistics {
  /** Without these, a 16-bit image keeps its upper 8 bits. */
  readonly levels?: Levels;
}

export const SIZES = "a whole number from 16 to 1024";

export function isSize(value: unknown): value is number {
  return typeof value === "number" && Number.isInteger(value) && value >= 16 && value <= 1024;
}

export function isColour(value: unknown): value is number[] {
  return Array.isArray(value) && value.length === 3 && value.every(Number.isFinite);
}

export function isPreprocessing(value: unknown): value is Preprocessing {
  if (!isRecord(value)) return false;
  const { size, width = size, resize = 1, kernel = "cubic", levels } = value;
  const isGeometry = [size, width].every(isSize) && [resize].flat().every(Number.isInteger);
  const hasColours = isColour(value.mean) && isColour(value.deviation) && (levels === undefined || isLevels(levels));
  return isGeometry && hasColours && KERNELS.includes(kernel as Kernel);
}
