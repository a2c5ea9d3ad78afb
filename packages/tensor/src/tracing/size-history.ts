import {
  type Axis,
  addDims,
  type Dim,
  multiplyDims,
  type SizeGuards,
  type Sizes,
  symbolicAxis,
} from "@nodegrad/graph/internal";

/** A size that follows a symbolic axis: factor × that axis + offset. */
type Follower = readonly [axis: number, factor: number, offset: number];

/** The calls that one trace is for. It is plain data, as it goes into checkpoints. */
export interface SizePattern {
  readonly key: string;
  /** For all the axes of all the arguments, in order. */
  readonly sizes: readonly (number | Follower)[];
  /** `at` is the position that gives the axis its size. */
  readonly axes: readonly { readonly at: number; readonly hint: number; readonly bound: number }[];
}

/**
 * What decides the pattern for a call. Plans for different patterns may round differently, so a run that is to be
 * repeated bit for bit needs the same history.
 */
export interface SizeHistory {
  /** The sizes of the calls that made patterns: the first, and the latest few. */
  seen: (readonly number[])[];
  /** The keys of the patterns that have no symbolic axis. */
  fixed: string[];
  symbolic: SizePattern[];
  /** The positions whose numbers the function needs. */
  pinned: number[];
  /** The `sizes` of symbolic patterns, as JSON, that it could not be traced with. */
  refused: string[];
  /** The latest batch size under a pattern with a symbolic one, and how many calls in a row have had it. */
  streak: [size: string, calls: number];
}

/** By the rest of a function's signature. */
export type SizeHistories = Readonly<Record<string, SizeHistory>>;

export function emptyHistory(): SizeHistory {
  return { seen: [], fixed: [], symbolic: [], pinned: [], refused: [], streak: ["", 0] };
}

const MOST_SEEN = 8;
const MOST_PATTERNS = 256;
/** A plan holds up to this size at least, and up to four times the largest that was seen. */
const LEAST_BOUND = 1024;
/** Long sequences take most of the time, so costs are guessed for those even if the first were short. */
const LEAST_LENGTH_HINT = 64;
/** A fixed size needs no arithmetic on shapes, and is tuned for, so a batch size that keeps coming gets a plan of its own. */
const STREAK_TO_FIX = 32;

export function fixedPattern(sizes: readonly number[]): SizePattern {
  return { key: sizes.join(), sizes, axes: [] };
}

/** `batch` are the positions that are an axis 0. */
export function patternFor(history: SizeHistory, sizes: readonly number[], batch: readonly number[]): SizePattern {
  const fixed = fixedPattern(sizes);
  const known = history.fixed.includes(fixed.key) ? fixed : history.symbolic.find((pattern) => matches(pattern, sizes));
  if (known === undefined) return generalized(history, sizes, batch, []);
  const hasStreak = history.streak[1] >= STREAK_TO_FIX && history.streak[0] === batchSizeIn(known, sizes, batch);
  return hasStreak ? generalized(history, sizes, batch, batch) : known;
}

/** Call it once a call has found its trace. */
export function remember(
  history: SizeHistory,
  pattern: SizePattern,
  sizes: readonly number[],
  batch: readonly number[],
): void {
  const size = batchSizeIn(pattern, sizes, batch);
  history.streak = [size, size !== "" && size === history.streak[0] ? history.streak[1] + 1 : 0];
  const isFixed = pattern.axes.length === 0;
  if (isFixed ? history.fixed.includes(pattern.key) : history.symbolic.some(({ key }) => key === pattern.key)) return;
  if (history.seen.push(sizes) > MOST_SEEN) history.seen.splice(1, 1);
  if (isFixed) history.fixed = [...history.fixed, pattern.key].slice(-MOST_PATTERNS);
  // One with fewer symbolic axes is preferred.
  else
    history.symbolic = [...history.symbolic, pattern]
      .slice(-MOST_PATTERNS)
      .sort((a, b) => a.axes.length - b.axes.length);
}

export function pin(history: SizeHistory, { sizes }: SizePattern, specialized: ReadonlySet<string>): void {
  const isNeeded = (size: number | Follower): boolean => typeof size !== "number" && specialized.has(nameOf(size[0]));
  history.pinned = [...new Set([...history.pinned, ...[...sizes.keys()].filter((at) => isNeeded(sizes[at]))])];
  const isPinned = (pattern: SizePattern): boolean =>
    history.pinned.some((at) => typeof pattern.sizes[at] !== "number");
  history.symbolic = history.symbolic.filter((pattern) => !isPinned(pattern));
}

export function sizesIn({ axes }: SizePattern, sizes: readonly number[]): Sizes {
  return Object.fromEntries(axes.map(({ at }, axis) => [nameOf(axis), sizes[at]]));
}

/** The sizes to trace with. */
export function dimsOf(pattern: SizePattern, example: readonly number[], guards: SizeGuards): Dim[] {
  const axes = pattern.axes.map(
    ({ at, hint, bound }, index): Axis => ({ name: nameOf(index), example: example[at], hint, bound, guards }),
  );
  const dims = axes.map(symbolicAxis);
  return pattern.sizes.map((size) => {
    if (typeof size === "number") return size;
    const [axis, factor, offset] = size;
    return factor === 1 && offset === 0 ? dims[axis] : addDims(multiplyDims(dims[axis], factor), offset);
  });
}

function nameOf(axis: number): string {
  return `n${axis}`;
}

/** Sizes of 0 and 1 are never symbolic: the one makes tensors empty, and the other broadcasts. */
function matches({ sizes: wanted, axes }: SizePattern, sizes: readonly number[]): boolean {
  const sizeFor = (size: number | Follower): number =>
    typeof size === "number" ? size : sizes[axes[size[0]].at] * size[1] + size[2];
  return (
    wanted.every((size, at) => sizeFor(size) === sizes[at]) &&
    axes.every(({ at, bound }) => sizes[at] > 1 && sizes[at] <= bound)
  );
}

function batchSizeIn(pattern: SizePattern, sizes: readonly number[], batch: readonly number[]): string {
  return batch.flatMap((at) => (typeof pattern.sizes[at] === "number" ? [] : sizes[at])).join();
}

/** An axis turns symbolic once it has had two sizes. Axes that have always moved together are taken to be one. */
function generalized(
  history: SizeHistory,
  now: readonly number[],
  batch: readonly number[],
  kept: readonly number[],
): SizePattern {
  const calls = [...history.seen, now];
  const varies = (at: number): boolean =>
    now[at] > 1 && !history.pinned.includes(at) && !kept.includes(at) && calls.some((sizes) => sizes[at] !== now[at]);
  const [sizes, axes]: [(number | Follower)[], SizePattern["axes"][number][]] = [[...now], []];
  for (const at of [...now.keys()].filter(varies).sort((a, b) => now[a] - now[b])) {
    const followers = axes.flatMap(({ at: base }, axis): Follower[] => [
      [axis, 1, now[at] - now[base]],
      [axis, Math.round(now[at] / now[base]), 0],
    ]);
    const fits = ([axis, factor, offset]: Follower): boolean =>
      calls.every((call) => call[at] === call[axes[axis].at] * factor + offset);
    sizes[at] = followers.find(fits) ?? [axes.length, 1, 0];
    if ((sizes[at] as Follower)[0] < axes.length) continue;
    const largest = Math.max(...calls.map((call) => call[at]));
    const bound = Math.max(LEAST_BOUND, 2 ** Math.ceil(Math.log2(4 * largest)));
    axes.push({ at, hint: batch.includes(at) ? largest : Math.max(largest, LEAST_LENGTH_HINT), bound });
  }
  const form = JSON.stringify(sizes);
  if (axes.length === 0 || history.refused.includes(form)) return fixedPattern(now);
  return { key: `${form} ${JSON.stringify(axes)}`, sizes, axes };
}

export function refuse(history: SizeHistory, { sizes }: SizePattern): void {
  history.refused = [...history.refused, JSON.stringify(sizes)].slice(-MOST_PATTERNS);
}
