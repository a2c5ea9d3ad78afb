import type { Value } from "../../ir/value.js";
import { topologicalOrder } from "../../ir/walk.js";
import { inputOp } from "../../ops/core/leaves.js";
import type { Failure } from "../../ops/core/markers.js";
import type { TensorType } from "../../types/shape.js";
import type { Computation, Write } from "../computation.js";
import { segmentsOf } from "../partition/segments.js";
import type { Shards } from "../partition/shard.js";
import { isEmpty } from "../passes/simplify.js";
import { type Encoding, type Placed, type PlannedPort, type Stage, type StageRun, stageOf } from "../stage.js";
import type { UpdateRuns } from "./update-runs.js";

/** `elements` are what is checked, and `invalid` has a bool for each. */
export interface Check<Place> {
  readonly failure: Failure;
  readonly elements: Place;
  readonly invalid: Place;
}

/** A computation after its backend's passes. */
export interface Lowered {
  readonly shards: Shards | undefined;
  readonly outputs: readonly Value[];
  readonly writes: readonly Write[];
  readonly checks: readonly Check<Value>[];
  readonly failureFlag: Value | undefined;
}

export interface PlannedBuffer extends TensorType {
  /** "shard numbers" holds the int32s from 0 to one less than the number of shards. */
  readonly role: "input" | "output" | "temporary" | "shard numbers";
}

/** How assignments are made once the checks have passed. */
export interface Commit {
  /** It writes over its inputs, and must run as it stands, without the runtime's graph optimizer. */
  readonly update?: Stage;
  /** The rest of the update, under the same terms. */
  readonly updateRuns?: UpdateRuns;
  /** Each of these inputs is to exchange its buffer for a temporary. */
  readonly exchanges?: readonly { readonly input: number; readonly buffer: number }[];
}

/** How to run a computation: `shards`, then `compute`, then the checks, then the commit. It refers to no tensor. */
export interface Plan extends Commit {
  /** Everything else names a buffer by its place here. The inputs come first, and outputs keep their order. */
  readonly buffers: readonly PlannedBuffer[];
  /** The same graphs for each part of the batch, as a list for each thread. They write only temporaries. */
  readonly shards: readonly (readonly StageRun[])[];
  /** In order. They change none of the inputs that they read, and none at all if the assignments have to wait. */
  readonly compute: readonly Stage[];
  readonly checks: readonly Check<number>[];
  /** A float32 that is 0 if every check passed, so that nothing else need be fetched. */
  readonly failureFlag: number | undefined;
}

/** What a policy places the assignments with. */
export interface Placer {
  readonly lowered: Lowered;
  readonly encoding: Encoding;
  /** All that is computed besides. */
  readonly results: readonly Value[];
  /** Whether the assignments have to wait for the commit. */
  readonly mustWait: boolean;
  /** An input, with its buffer. */
  read(input: Value): Placed;
  /** Has the value computed before the checks: into a new temporary, or into an input's buffer. */
  compute(value: Value, into?: Value): Placed;
}

export interface BufferPolicy {
  /** A graph with more nodes is divided into segments. Default: none is. */
  readonly mostNodes?: number;
  /** One flag for all the checks, from what each found invalid. */
  summarize?(invalid: readonly Value[]): Value;
  place(placer: Placer): Commit;
}

export function assignBuffers(
  { inputs, writePolicy }: Computation,
  lowered: Lowered,
  policy: BufferPolicy,
  given: Omit<Encoding, "inputs">,
): Plan {
  const { shards, outputs, failureFlag } = lowered;
  const [buffers, places, fills] = [[] as PlannedBuffer[], new Map<Value, number>(), [] as Placed[]];
  const add = ({ shape, dtype }: TensorType, role: PlannedBuffer["role"]): number =>
    buffers.push({ shape, dtype, role }) - 1;
  const read = (value: Value): Placed => ({ value, buffer: places.get(value) as number });
  const fill = (value: Value, buffer: number): Placed => {
    if (!isEmpty(value)) fills.push({ value, buffer });
    return { value, buffer };
  };
  const compute = (value: Value, into?: Value): Placed =>
    fill(value, into ? read(into).buffer : add(value, "temporary"));

  for (const value of inputs) places.set(value, add(value, "input"));
  for (const value of outputs) fill(value, add(value, "output"));
  for (const value of shards?.received.flat() ?? []) places.set(value, add(value, "temporary"));
  if (shards) places.set(shards.index, add({ shape: [shards.received.length], dtype: "int32" }, "shard numbers"));
  const checks = lowered.checks.map(({ failure, elements, invalid }) => ({
    failure,
    elements: compute(elements).buffer,
    invalid: compute(invalid).buffer,
  }));
  const flag = failureFlag && compute(failureFlag).buffer;
  const encoding = { ...given, inputs: inputs.map(read) };
  const results = [...outputs, ...lowered.checks.flatMap(({ elements, invalid }) => [elements, invalid])];
  const mustWait = writePolicy ? writePolicy === "approved" : checks.length > 0;
  const commit = policy.place({ lowered, encoding, results, mustWait, read, compute });

  const stagesFor = (filled: readonly Placed[]): Stage[] => {
    const [stored, models] = [new Map<Value, Placed>(), [] as Uint8Array[]];
    const segments = segmentsOf(
      filled.map(({ value }) => value),
      policy.mostNodes ?? Number.POSITIVE_INFINITY,
    );
    return segments.flatMap(({ roots, left }) => {
      const kept = left.map((value) => ({ value, buffer: add(value, "temporary") }));
      const own = [...filled.filter(({ value }) => roots.has(value)), ...kept];
      const reached = topologicalOrder(
        own.map(({ value }) => value),
        (value) => !stored.has(value),
      );
      const reads = reached.flatMap((value) => stored.get(value) ?? (inputOp.matches(value) ? read(value) : []));
      for (const placed of kept) stored.set(placed.value, placed);
      if (own.length === 0) return [];
      const stage = stageOf(reads, own, encoding);
      const twin = models.find((model) => Buffer.compare(model, stage.model) === 0);
      if (twin === undefined) models.push(stage.model);
      return { ...stage, model: twin ?? stage.model };
    });
  };
  return {
    buffers,
    shards: shards ? lanesOf(shards, buffers, read, stagesFor) : [],
    compute: stagesFor(fills),
    checks,
    failureFlag: flag,
    ...commit,
  };
}

/** Deals the shards out to the threads. Each shard has its own results, and each thread its own buffers between segments. */
function lanesOf(
  { index, results, received, threads }: Shards,
  buffers: PlannedBuffer[],
  read: Placer["read"],
  stagesFor: (fills: readonly Placed[]) => Stage[],
): StageRun[][] {
  const before = buffers.length;
  const stages = stagesFor(results.map((value, at) => ({ value, buffer: read(received[0][at]).buffer })));
  const between = buffers.slice(before);
  const lanes = Array.from({ length: Math.min(threads, received.length) }, (): StageRun[] => []);
  for (const _ of lanes.slice(1)) for (const buffer of between) buffers.push(buffer);
  for (const [number, values] of received.entries()) {
    const lane = number % lanes.length;
    const own = new Map(values.map((value, at) => [read(received[0][at]).buffer, read(value).buffer]));
    const moved = (port: PlannedPort): PlannedPort => {
      if (port.buffer === read(index).buffer) return { ...port, offset: number * Int32Array.BYTES_PER_ELEMENT };
      return {
        ...port,
        buffer: port.buffer >= before ? port.buffer + lane * between.length : (own.get(port.buffer) ?? port.buffer),
      };
    };
    for (const stage of stages)
      lanes[lane].push({ stage, inputs: stage.inputs.map(moved), outputs: stage.outputs.map(moved) });
  }
  return lanes;
}
