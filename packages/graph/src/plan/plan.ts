import type { DType } from "../dtypes.js";
import { add } from "../ops/arithmetic.js";
import { cast } from "../ops/cast.js";
import { inputOp } from "../ops/leaves.js";
import { checkOp, type Failure } from "../ops/markers.js";
import { sum } from "../ops/reduce.js";
import { batchLast, unfoldFloat64 } from "../passes/batch-last.js";
import { blockSums } from "../passes/block-sums.js";
import { fuseClips } from "../passes/clip.js";
import { fuseProducts } from "../passes/fuse-products.js";
import { fuseSums } from "../passes/fuse-sums.js";
import { boundaryOf, chooseInPlaceNodes, type Write } from "../passes/in-place.js";
import { widenProducts } from "../passes/mixed-precision.js";
import { multiplyMasks } from "../passes/multiply-masks.js";
import { rectifyPools } from "../passes/rectify-pools.js";
import { divide, type Shards, shard } from "../passes/shard.js";
import { chooseDivision } from "../passes/shard-count.js";
import { answerEmpties, dropMarkers, isEmpty, shareCommonNodes } from "../passes/simplify.js";
import { gatherSparseScatters } from "../passes/sparse-scatter.js";
import type { Value } from "../value.js";
import { topologicalOrder } from "../walk.js";
import {
  type BufferType,
  bufferType,
  type Lowering,
  type Placed,
  type Stage,
  type StageRun,
  stageOf,
} from "./stage.js";
import { type UpdateRuns, updateRuns } from "./update-runs.js";

/**
 * By default, assignments wait for the graph's checks. "approved" ones also wait for the caller, who has seen the
 * outputs. "speculative" ones need not wait at all, since the caller throws them away if a check fails.
 */
export type WritePolicy = "approved" | "speculative";

/** What a traced function does: it gives outputs, and assigns to some of its inputs. */
export interface Computation {
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
  readonly writes: readonly Write[];
  readonly writePolicy?: WritePolicy;
  /** The inputs that probably have samples along axis 0. */
  readonly batched?: readonly Value[];
}

export interface PlannedCheck {
  readonly failure: Failure;
  /** Buffers: a bool for each element, and the elements. */
  readonly invalid: number;
  readonly elements: number;
  readonly dtype: DType;
}

/** How to run a computation: `shards`, then `compute`, then the checks, then the update. It refers to no tensor. */
export interface Plan {
  /** On the CPU: the same graph for each part of the batch, each on one thread. They write only temporaries. */
  readonly shards: readonly StageRun[];
  /** The buffer after the last temporary, which must hold the int32s from 0 to one less than the number of shards. */
  readonly shardNumbers: number;
  /** Changes none of the inputs that it reads, and none at all if there are checks. */
  readonly compute: Stage | undefined;
  readonly checks: readonly PlannedCheck[];
  /** On the CPU. It writes over its inputs, and must run as it stands, without the runtime's graph optimizer. */
  readonly update: Stage | undefined;
  /** The rest of the update, under the same terms. */
  readonly updateRuns: UpdateRuns | undefined;
  /**
   * On a GPU, where a kernel may not write the buffer that it reads: each of these inputs is to exchange its
   * buffer for a temporary.
   */
  readonly exchanges: readonly { readonly input: number; readonly buffer: number }[];
  /** On a GPU: a float32 temporary that is 0 if every check passed, so that nothing else need be fetched. */
  readonly alarm: number | undefined;
  readonly outputs: readonly BufferType[];
  readonly temporaries: readonly BufferType[];
}

export interface PlanOptions extends Lowering {
  /** Adds the provider's fast lowerings, which change nothing but rounding. */
  readonly tuned: boolean;
  /** How many threads the plan may shard its batch for. Default: it does not. */
  readonly threads?: number;
  /** For tests: shard into this many, however little that pays. */
  readonly shards?: number;
  /** How many channels the processor's blocked convolution takes at a time, if it has one. Asked only if needed. */
  readonly channelBlock?: () => number | undefined;
}

type Pass = (roots: readonly Value[]) => Value[];

function applyPasses(roots: readonly Value[], passes: readonly Pass[]): Value[] {
  return passes.reduce((values, pass) => pass(values), [...roots]);
}

function simplified(roots: readonly Value[], { target }: PlanOptions): Value[] {
  return applyPasses(roots, [dropMarkers, widenProducts(target), answerEmpties, shareCommonNodes]);
}

function lowered(roots: readonly Value[], { target, tuned, channelBlock }: PlanOptions): Value[] {
  const lowerings =
    tuned && target === "cpu"
      ? [
          multiplyMasks,
          gatherSparseScatters,
          batchLast(channelBlock),
          rectifyPools,
          fuseClips,
          fuseProducts,
          blockSums,
          fuseSums,
        ]
      : [unfoldFloat64, blockSums];
  return applyPasses(roots, [...lowerings, shareCommonNodes]);
}

function shardsOf(roots: readonly Value[], { batched = [] }: Computation, options: PlanOptions): Shards | undefined {
  const { target, tuned, threads, shards } = options;
  if (target !== "cpu" || !tuned || threads === undefined) return undefined;
  const division = shards
    ? divide(roots, batched, shards)
    : chooseDivision(roots, batched, threads, options.channelBlock);
  return division?.handedOver.length ? shard(roots, division) : undefined;
}

export function planComputation(computation: Computation, options: PlanOptions): Plan {
  const { inputs, writePolicy } = computation;
  const { target } = options;
  const effects = computation.writes.filter(({ value }) => !isEmpty(value));
  const roots = [...computation.outputs, ...effects.map(({ value }) => value)];
  const checkNodes = topologicalOrder(roots).filter((node) => checkOp.matches(node) && !isEmpty(node));
  const alarms = target === "cpu" || checkNodes.length === 0 ? [] : [alarmFor(checkNodes)];

  const whole = simplified([...roots, ...checkNodes.flatMap((node) => node.inputs), ...alarms], options);
  const shards = shardsOf(whole, computation, options);
  const rest = lowered(shards?.roots ?? whole, options);
  const outputs = rest.splice(0, computation.outputs.length);
  const writes = rest
    .splice(0, effects.length)
    .map((value, index) => ({ target: effects[index].target, value }))
    .filter(({ target, value }) => target !== value);
  const results = [...outputs, ...rest];

  // With nothing to check first, a target that nothing reads can be computed where it belongs.
  const read = new Set(topologicalOrder([...results, ...writes.map(({ value }) => value)]));
  const direct =
    target === "cpu" && (writePolicy ? writePolicy === "speculative" : checkNodes.length === 0)
      ? writes.filter((write) => !read.has(write.target))
      : [];
  const inPlace = target === "cpu" ? writes.filter((write) => !direct.includes(write)) : [];
  const exchanged = target === "cpu" ? [] : writes;
  const { fromMemory, carried } = boundaryOf(
    chooseInPlaceNodes([...results, ...direct.map(({ value }) => value)], inPlace),
    inPlace,
  );
  const computed = [...results, ...carried, ...exchanged.map(({ value }) => value)];
  const received = shards?.received.flat() ?? [];
  const shardNumbers = inputs.length + computed.length + received.length;
  const inputBuffers = new Map([
    ...inputs.map((value, buffer) => [value, buffer] as const),
    ...received.map((value, index) => [value, inputs.length + computed.length + index] as const),
  ]);
  const own = (value: Value): Placed => ({ value, buffer: inputBuffers.get(value) ?? shardNumbers });
  const produced = computed.map((value, index) => ({ value, buffer: inputs.length + index }));
  const placed = (write: Write): Placed => ({ value: write.value, buffer: own(write.target).buffer });
  const early = [...produced.filter(({ value }) => !isEmpty(value)), ...direct.map(placed)];
  const needed = topologicalOrder(early.map(({ value }) => value)).filter(inputOp.matches);
  const [firstCheck, afterResults] = [inputs.length + outputs.length, inputs.length + results.length];

  const updateReads = [...fromMemory.map(own), ...produced.slice(results.length)];
  const update = options.tuned
    ? updateRuns(updateReads, inPlace.map(placed), options, !shards && options.threads !== 1)
    : { runs: undefined, rest: inPlace.map(placed) };

  return {
    shards: shards ? shardRuns(shards, own, options) : [],
    shardNumbers,
    compute: early.length > 0 ? stageOf(needed.map(own), early, options) : undefined,
    checks: checkNodes.map((node, index) => ({
      failure: node.attributes as Failure,
      dtype: node.dtype,
      elements: firstCheck + 2 * index,
      invalid: firstCheck + 2 * index + 1,
    })),
    update: update.rest.length > 0 ? stageOf(readBy(update.rest, updateReads), update.rest, options) : undefined,
    updateRuns: update.runs,
    exchanges: exchanged.map((write, index) => ({ input: own(write.target).buffer, buffer: afterResults + index })),
    alarm: alarms.length > 0 ? afterResults - 1 : undefined,
    outputs: outputs.map(bufferType),
    temporaries: [...computed.slice(outputs.length), ...received].map(bufferType),
  };
}

function readBy(fills: readonly Placed[], reads: readonly Placed[]): Placed[] {
  const boundary = new Set(reads.map(({ value }) => value));
  const reached = new Set(
    topologicalOrder(
      fills.map(({ value }) => value),
      (value) => !boundary.has(value),
    ),
  );
  return reads.filter(({ value }) => reached.has(value));
}

function shardRuns(
  { index, results, received }: Shards,
  own: (value: Value) => Placed,
  options: PlanOptions,
): StageRun[] {
  const values = lowered(results, options);
  const reads = topologicalOrder(values).filter(inputOp.matches);
  const stage = stageOf(
    reads.map(own),
    values.map((value, at) => ({ value, buffer: own(received[0][at]).buffer })),
    options,
  );
  return received.map((buffers, number) => ({
    stage,
    inputs: stage.inputs.map((port, at) =>
      reads[at] === index ? { ...port, offset: number * Int32Array.BYTES_PER_ELEMENT } : port,
    ),
    outputs: stage.outputs.map((port, at) => ({ ...port, buffer: own(buffers[at]).buffer })),
  }));
}

function alarmFor(checks: readonly Value[]): Value {
  return checks.map(({ inputs: [, invalid] }) => sum(cast(invalid, "float32"))).reduce((a, b) => add(a, b));
}
