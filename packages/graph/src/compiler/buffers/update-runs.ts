import { fingerprint } from "../../ir/fingerprint.js";
import { withOrigin } from "../../ir/origin.js";
import { Value } from "../../ir/value.js";
import { topologicalOrder } from "../../ir/walk.js";
import { input, sourceOf } from "../../ops/core/leaves.js";
import { symbolicAxis } from "../../types/dim.js";
import { DTYPES } from "../../types/dtypes.js";
import { countOf, hintedCount, isConcrete, sameShape } from "../../types/shape.js";
import { type Encoding, type Placed, type PlannedPort, type Stage, type StageRun, stageOf } from "../stage.js";

/** With its gradient, its moments and two or three intermediate results, this much of a weight fits in a core's cache. */
const RUN_ELEMENTS = 32_768;
/** Fewer fit in the cache all at once, and one graph has less overhead. */
const LEAST_ELEMENTS = 4 * RUN_ELEMENTS;
/** The runtime's pool spins after a run. Our own threads would have to share its cores, which only so many repay. */
const LEAST_BESIDE_POOL = 2 ** 22;
/** One graph for more than this is slow to load. */
const MOST_WRITES = 100;

export interface UpdateRuns {
  /** Equal for equal runs. A step has the same update whatever the shape of its batch, so its plans can share one. */
  readonly key: string;
  /** The plan's numbers for the buffers. The runs number them by their place here. */
  readonly buffers: readonly number[];
  /** Whether they are worth several threads. */
  readonly isParallel: boolean;
  list(): StageRun[];
}

/** One formula over one weight. */
interface Sweep {
  readonly formula: number;
  readonly size: number;
  readonly from: readonly number[];
  readonly to: readonly number[];
}

/**
 * An update makes a dozen passes over each weight. This takes it through all of them a stretch at a time, so that
 * memory is crossed once. Weights with the same formula share one small graph. `rest` are the writes that are left.
 */
export function updateRuns(
  reads: readonly Placed[],
  writes: readonly Placed[],
  encoding: Encoding,
  followsPool: boolean,
): { runs?: UpdateRuns; rest: Placed[] } {
  const total = writes.reduce((sum, { value }) => sum + hintedCount(value.shape), 0);
  const isParallel = total >= (followsPool ? LEAST_BESIDE_POOL : LEAST_ELEMENTS);
  if (!isParallel && writes.length <= MOST_WRITES) return { rest: [...writes] };
  const buffers = new Map(reads.map(({ value, buffer }) => [value, buffer]));
  const [formulas, places] = [new Map<string, number>(), new Map<number, number>()];
  const [stages, sweeps, rest]: [Stage[], Sweep[], Placed[]] = [[], [], []];
  const numbered = (values: readonly Value[]): Placed[] => values.map((value, buffer) => ({ value, buffer }));

  for (const group of independentGroups(writes, buffers)) {
    const flat = flattened(group, buffers);
    if (flat === undefined) {
      rest.push(...group);
      continue;
    }
    const { key, inputs } = fingerprint(flat);
    const formula = placeIn(formulas, key);
    stages[formula] ??= stageOf(numbered(inputs), numbered(flat), { ...encoding, inputs: [] });
    sweeps.push({
      formula,
      size: countOf(group[0].value.shape),
      from: inputs.map((value) => placeIn(places, sourceOf(value) as number)),
      to: group.map(({ buffer }) => placeIn(places, buffer)),
    });
  }
  if (sweeps.length === 0) return { rest };
  const list = (): StageRun[] => sweeps.flatMap((sweep) => stretchesOf(sweep, stages[sweep.formula]));
  return {
    runs: { key: JSON.stringify([[...formulas.keys()], sweeps]), buffers: [...places.keys()], isParallel, list },
    rest,
  };
}

function placeIn<Key>(places: Map<Key, number>, key: Key): number {
  if (!places.has(key)) places.set(key, places.size);
  return places.get(key) as number;
}

function stretchesOf({ size, from, to }: Sweep, stage: Stage): StageRun[] {
  return Array.from({ length: Math.ceil(size / RUN_ELEMENTS) }, (_, index) => {
    const start = index * RUN_ELEMENTS;
    const stretch = (port: PlannedPort, buffer: number): PlannedPort =>
      port.shape.length === 0
        ? { ...port, buffer }
        : { ...port, buffer, shape: [Math.min(RUN_ELEMENTS, size - start)], offset: start * DTYPES[port.dtype].bytes };
    return {
      stage,
      inputs: stage.inputs.map((port, at) => stretch(port, from[at])),
      outputs: stage.outputs.map((port, at) => stretch(port, to[at])),
    };
  });
}

/** Writes belong together if they share a computed tensor, or if one reads what the other overwrites. */
function independentGroups(writes: readonly Placed[], buffers: ReadonlyMap<Value, number>): Placed[][] {
  const groups = writes.map((write) => [write]);
  const writers = new Map(writes.map(({ buffer }, index) => [buffer, index]));
  const users = new Map<Value, number>();
  const leaders = [...writes.keys()];
  const leaderOf = (index: number): number => (leaders[index] === index ? index : leaderOf(leaders[index]));
  for (const [index, { value }] of writes.entries()) {
    for (const node of topologicalOrder([value], (each) => !buffers.has(each) && !users.has(each))) {
      const other = buffers.has(node) ? writers.get(buffers.get(node) as number) : users.get(node);
      if (!buffers.has(node) && other === undefined) users.set(node, index);
      const [mine, theirs] = [index, other ?? index].map(leaderOf);
      if (mine === theirs) continue;
      const [first, second] = [Math.min(mine, theirs), Math.max(mine, theirs)];
      groups[first].push(...groups[second].splice(0));
      leaders[second] = first;
    }
  }
  return groups.filter(({ length }) => length > 0);
}

/** The same writes on vectors of any length, whose inputs have their buffers as sources. Only scalars may broadcast. */
function flattened(group: readonly Placed[], buffers: ReadonlyMap<Value, number>): Value[] | undefined {
  const { shape } = group[0].value;
  const roots = group.map(({ value }) => value);
  const nodes = topologicalOrder(roots, (node) => !buffers.has(node));
  const fits = (node: Value): boolean =>
    (sameShape(node.shape, shape) || (node.rank === 0 && !roots.includes(node))) &&
    (buffers.has(node) || node.op.elementwise === true) &&
    !DTYPES[node.dtype].part;
  if (shape.length === 0 || !isConcrete(shape) || !nodes.every(fits)) return undefined;
  const length = symbolicAxis({ name: "length", example: RUN_ELEMENTS });
  const flat = new Map<Value, Value>();
  const flatOf = (node: Value): Value => flat.get(node) as Value;
  for (const node of nodes) {
    const make = (): Value =>
      buffers.has(node)
        ? input({ shape: node.rank === 0 ? [] : [length], dtype: node.dtype }, buffers.get(node))
        : new Value(node.op, node.inputs.map(flatOf), node.attributes);
    flat.set(node, withOrigin(node.origin, make));
  }
  return roots.map(flatOf);
}
