export type Interval = readonly [low: number, high: number];

/** z = (x - mean) / scale, in float64. */
export interface Scaling {
  readonly mean: number;
  readonly scale: number;
  /** The least and the greatest x that was not far. Beyond them, z is clipped softly. */
  readonly bulk?: Interval;
  /** The least and the greatest x in training. */
  readonly range?: Interval;
}

/** In median deviations from the median: 8 standard deviations of a normal distribution. */
const FAR = 12;
/** How much z may gain beyond the bulk. */
const MARGIN = 3;
/** In standard deviations: from the range of training, and from the mean where the range is not known. */
const [SURPRISING, SURPRISING_FROM_MEAN] = [3, 10];

/** The scale is the standard deviation, and 0 only if the values are all the same. */
export function momentsOf(values: Float64Array): Scaling {
  const origin = values[0] ?? 0;
  const average = (term: (value: number) => number): number =>
    values.reduce((total, value) => total + term(value), 0) / Math.max(values.length, 1);
  const mean = origin + average((value) => value - origin);
  return { mean, scale: Math.sqrt(average((value) => (value - mean) ** 2)) };
}

/** Whether they differ by no more than rounding: as 0.1 + 0.2 from 0.3, their difference from 0, or 0.3 as a float32. */
export function isSame(a: number, b: number): boolean {
  if (Number.isInteger(a) && Number.isInteger(b)) return a === b;
  const gap = Math.abs(a - b);
  if (gap <= 2 ** -48 * Math.abs(a) || (gap < 2 ** -44 && Number.isInteger(gap * 2 ** 60))) return true;
  return !Number.isInteger(a) && !Number.isInteger(b) && (Math.fround(a) === b || Math.fround(b) === a);
}

/** A value that occurs n times counts √n times, so that one which fills most of a column does not decide it alone. */
function medianOf(sorted: Float64Array): number {
  // The k-th copy adds √k - √(k - 1).
  let [copies, total] = [0, 0];
  const running = sorted.map((value, place) => {
    copies = value === sorted[place - 1] ? copies + 1 : 1;
    total += Math.sqrt(copies) - Math.sqrt(copies - 1);
    return total;
  });
  return sorted[running.findIndex((weight) => weight >= total / 2)];
}

/** The moments of the values that are not far from the median. The scale is 0 only if all are the same but for rounding. */
export function robustScalingOf(values: Float64Array): Scaling {
  const sorted = values.toSorted();
  const median = medianOf(sorted);
  const deviations = sorted.filter((value) => !isSame(value, median)).map((value) => Math.abs(value - median));
  if (deviations.length === 0) return { mean: median, scale: 0, bulk: [median, median], range: [median, median] };
  const reach = FAR * medianOf(deviations.sort());
  const near = sorted.filter((value) => Math.abs(value - median) <= reach || isSame(value, median));
  const ends = (some: Float64Array): Interval => [some[0], some[some.length - 1]];
  return { ...momentsOf(near), bulk: ends(near), range: ends(sorted) };
}

function clamp(value: number, [low, high]: Interval): number {
  return Math.min(Math.max(value, low), high);
}

/**
 * What lies beyond the bulk goes through RealMLP's clip, t / √(1 + (t / 3)²). Taking t as its asinh keeps the values of a
 * long tail apart.
 */
export function scaled(value: number, { mean, scale, bulk }: Scaling): number {
  const inside = bulk ? clamp(value, bulk) : value;
  if (inside === value) return (value - mean) / scale;
  const tail = Math.asinh(clamp((value - inside) / scale, [-Number.MAX_VALUE, Number.MAX_VALUE]));
  return (inside - mean) / scale + tail / Math.hypot(1, tail / MARGIN);
}

export function isFarFromTraining(value: number, { mean, scale, range }: Scaling): boolean {
  if (!range) return Math.abs(value - mean) > SURPRISING_FROM_MEAN * scale;
  return Math.abs(value - clamp(value, range)) > SURPRISING * scale;
}

const NINES = /^(-999|-?9{4,})$/;
/** A gap of `times` the reach of all nearer values sets apart at most `share` of the values. */
const GAPS = [
  { times: 20, share: 0.01 },
  { times: 1000, share: 0.05 },
];
const [NINES_GAP, FEWEST_TO_JUDGE] = [10, 10];

/**
 * Tells the targets that are no measurements: codes such as -9999, and a few that a wide gap parts from all others. A long
 * tail has no such gap. It is kept whole, since the mean that a model should predict depends on it.
 */
export function straysAmong(values: Float64Array): (value: number) => boolean {
  const isNines = (value: number): boolean => Number.isInteger(value) && NINES.test(String(value));
  const sorted = values.filter((value) => !Number.isNaN(value) && !isNines(value)).sort();
  const median = sorted[sorted.length >> 1];
  const deviations = sorted.filter((value) => !isSame(value, median)).map((value) => Math.abs(value - median));
  const count = deviations.sort().length;
  if (count < FEWEST_TO_JUDGE) return () => false;
  const gap = deviations.findIndex((deviation, place) =>
    GAPS.some(
      ({ times, share }) => count - place <= Math.ceil(share * count) && deviation >= times * deviations[place - 1],
    ),
  );
  const reach = deviations[(gap < 0 ? count : gap) - 1];
  return (value) => {
    const deviation = Math.abs(value - median);
    if (deviation > NINES_GAP * reach && isNines(value)) return true;
    return gap >= 0 && deviation >= deviations[gap];
  };
}
