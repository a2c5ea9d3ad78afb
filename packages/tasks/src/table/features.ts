import { isRecord } from "@nodegrad/base/internal";
import type { DateOrder } from "./cells/reader.js";
import { type Cell, fold } from "./table.js";

/** z = (x - mean) / scale, in float64. */
export interface Scaling {
  readonly mean: number;
  readonly scale: number;
}

export interface NumberFeature extends Scaling {
  readonly name: string;
  readonly kind: "number";
  /** Whether an input says that the cell was missing. */
  readonly flagsMissing: boolean;
}

export interface DateFeature extends Scaling {
  readonly name: string;
  readonly kind: "date";
  readonly flagsMissing: boolean;
  /** In milliseconds. Each gives a sine and a cosine. */
  readonly periods: readonly number[];
  readonly dateOrder?: DateOrder;
}

export interface CategoryFeature {
  readonly name: string;
  readonly kind: "category";
  readonly categories: readonly string[];
  /** Of the training rows. They stand in for any other category. */
  readonly shares: readonly number[];
}

export type Feature = NumberFeature | DateFeature | CategoryFeature;

/** What preprocessing.json holds. */
export interface Preprocessing {
  readonly features: readonly Feature[];
  readonly target:
    | { readonly name: string; readonly task: "classification" }
    | ({ readonly name: string; readonly task: "regression" } & Scaling);
}

/** How many of the model's inputs it takes. */
export function widthOf(feature: Feature): number {
  if (feature.kind === "category") return feature.categories.length;
  return 1 + Number(feature.flagsMissing) + (feature.kind === "date" ? 2 * feature.periods.length : 0);
}

/** Spreadsheets drop leading zeros and pandas adds ".0", so neither makes another category. Nor do case and a full stop. */
export function categoryOf(cell: Cell): string {
  return fold(String(cell))
    .replace(/(?<=\p{L})\.$/u, "")
    .replace(/^0*(\d+)(?:[.,]0)?$/, "$1");
}

/** Over the values that are not NaN. The scale is their standard deviation, and 0 only if they are all the same. */
export function scalingOf(values: Float64Array): Scaling {
  const present = values.filter((value) => !Number.isNaN(value));
  const origin = present[0] ?? 0;
  const average = (term: (value: number) => number): number =>
    present.reduce((total, value) => total + term(value), 0) / Math.max(present.length, 1);
  const mean = origin + average((value) => value - origin);
  return { mean, scale: Math.sqrt(average((value) => (value - mean) ** 2)) };
}

function isListOf(value: unknown, type: "number" | "string"): value is unknown[] {
  return Array.isArray(value) && value.every((item) => typeof item === type);
}

function isScaling({ mean, scale }: Record<string, unknown>): boolean {
  return Number.isFinite(mean) && typeof scale === "number" && scale > 0;
}

function isFeature(value: unknown): boolean {
  if (!isRecord(value) || typeof value.name !== "string") return false;
  const { kind, categories, shares, periods, flagsMissing } = value;
  if (kind === "category")
    return isListOf(categories, "string") && isListOf(shares, "number") && shares.length === categories.length;
  return (
    isScaling(value) &&
    typeof flagsMissing === "boolean" &&
    (kind === "number" || (kind === "date" && isListOf(periods, "number")))
  );
}

export function isPreprocessing(value: unknown): value is Preprocessing {
  if (!isRecord(value) || !Array.isArray(value.features) || !isRecord(value.target)) return false;
  const { task } = value.target;
  return (
    value.features.every(isFeature) && (task === "classification" || (task === "regression" && isScaling(value.target)))
  );
}
