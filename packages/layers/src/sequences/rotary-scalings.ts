import { checkOptions, flag, invalidArgument } from "@nodegrad/base/internal";
import { positiveNumber } from "../arguments.js";

interface Stretch {
  /** How many times longer the sequences may be. */
  readonly factor: number;
  /** The length that the model was first trained on. */
  readonly originalLength: number;
}

/** The types have the names that transformers gives them. `attentionFactor` multiplies the turned features. */
export type RotaryScaling =
  | { readonly type: "linear"; readonly factor: number }
  | ({ readonly type: "dynamic" } & Stretch)
  | ({ readonly type: "llama3"; readonly lowFrequencyFactor: number; readonly highFrequencyFactor: number } & Stretch)
  | ({
      readonly type: "yarn";
      /** Default 32 and 1. */
      readonly betaFast?: number;
      readonly betaSlow?: number;
      /** Whether the blended range is rounded to whole pairs. Default true. */
      readonly truncate?: boolean;
      readonly attentionFactor?: number;
    } & Stretch)
  | ({
      readonly type: "longrope";
      /** A divisor for each pair, up to the original length and beyond it. */
      readonly shortFactors: readonly number[];
      readonly longFactors: readonly number[];
      readonly attentionFactor?: number;
    } & Stretch);

const STRETCH = ["factor", "originalLength"];
const FIELDS: Readonly<Record<string, readonly [required: string[], optional?: string[]]>> = {
  linear: [["factor"]],
  dynamic: [STRETCH],
  llama3: [[...STRETCH, "lowFrequencyFactor", "highFrequencyFactor"]],
  yarn: [STRETCH, ["betaFast", "betaSlow", "truncate", "attentionFactor"]],
  longrope: [[...STRETCH, "shortFactors", "longFactors"], ["attentionFactor"]],
};

export function checkScaling(where: string, scaling: RotaryScaling, features: number): RotaryScaling {
  if (!Object.hasOwn(FIELDS, scaling.type))
    throw invalidArgument(where, "scaling.type", `one of ${Object.keys(FIELDS).join(", ")}`, scaling.type);
  const [[required, optional = []], fields] = [FIELDS[scaling.type], { ...scaling } as Record<string, unknown>];
  checkOptions(where, fields, ["type", ...required, ...optional]);
  for (const name of [...required, ...optional.filter((each) => fields[each] !== undefined)]) {
    const [value, label] = [fields[name], `scaling.${name}`];
    if (name === "truncate") flag(where, label, value);
    else if (!name.endsWith("Factors")) positiveNumber(where, label, value);
    else if (!Array.isArray(value) || value.length !== features / 2 || !value.every((each) => each > 0))
      throw invalidArgument(where, label, `${features / 2} numbers above 0`, value);
  }
  return structuredClone(scaling);
}

const clamped = (share: number): number => Math.min(Math.max(share, 0), 1);

/** The angle by which each pair turns from one position to the next. */
export function frequenciesOf(features: number, base: number, scaling: RotaryScaling | undefined): number[] {
  return Array.from({ length: features / 2 }, (_, pair) => {
    // Rounded as in PyTorch, since a far position multiplies the last bit.
    const frequency = Math.fround(1 / Math.fround(base ** Math.fround((2 * pair) / features)));
    if (scaling === undefined || scaling.type === "dynamic") return frequency;
    if (scaling.type === "longrope") return frequency / scaling.shortFactors[pair];
    const slowed = slowedShare(scaling, pair, frequency, features, base);
    return frequency * (1 - slowed) + (frequency / scaling.factor) * slowed;
  });
}

/** Pairs that turn many times within the original length keep their speed, and those that hardly turn are slowed. */
function slowedShare(scaling: RotaryScaling, pair: number, frequency: number, features: number, base: number): number {
  if (scaling.type === "llama3") {
    const { originalLength, lowFrequencyFactor: low, highFrequencyFactor: high } = scaling;
    return clamped((high - (originalLength * frequency) / (2 * Math.PI)) / (high - low));
  }
  if (scaling.type !== "yarn") return 1;
  const { originalLength, betaFast = 32, betaSlow = 1, truncate = true } = scaling;
  const [fast, slow] = [betaFast, betaSlow].map(
    (turns) => (features * Math.log(originalLength / (2 * Math.PI * turns))) / (2 * Math.log(base)),
  );
  const first = Math.max(truncate ? Math.floor(fast) : fast, 0);
  const last = Math.min(truncate ? Math.ceil(slow) : slow, features - 1);
  return clamped((pair - first) / (last - first || 0.001));
}

export function magnitudeOf(scaling: RotaryScaling | undefined): number {
  if (scaling?.type !== "yarn" && scaling?.type !== "longrope") return 1;
  const growth = Math.log(Math.max(scaling.factor, 1));
  const usual = scaling.type === "yarn" ? 1 + 0.1 * growth : Math.sqrt(1 + growth / Math.log(scaling.originalLength));
  return scaling.attentionFactor ?? usual;
}
