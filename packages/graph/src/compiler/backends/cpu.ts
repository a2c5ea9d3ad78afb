import { writeInPlace } from "../buffers/policies.js";
import { batchLast, unfoldFloat64 } from "../convolutions/batch-last.js";
import { divide, shard } from "../partition/shard.js";
import { chooseDivision } from "../partition/shard-count.js";
import { blockSums } from "../passes/block-sums.js";
import { fuseClips } from "../passes/fuse-clips.js";
import { fuseProducts } from "../passes/fuse-products.js";
import { fuseSums } from "../passes/fuse-sums.js";
import { widenProducts } from "../passes/mixed-precision.js";
import { multiplyMasks } from "../passes/multiply-masks.js";
import { rectifyPools } from "../passes/rectify-pools.js";
import { answerEmpties, dropMarkers, shareCommonNodes } from "../passes/simplify.js";
import { gatherSparseScatters } from "../passes/sparse-scatter.js";
import type { Backend } from "./backend.js";

export interface CpuOptions {
  /** How many threads a plan may shard its batch for. Default: it does not. */
  readonly threads?: number;
  /** For tests: shard into this many, however little that pays. */
  readonly shards?: number;
  /** For tests: divide a graph with more nodes into segments. */
  readonly mostNodes?: number;
  /** How many channels the processor's blocked convolution takes at a time, if it has one. Asked only if needed. */
  readonly channelBlock?: () => number | undefined;
}

/** With no more than it takes to be right. The tests hold the tuned one against it. */
export const PLAIN_CPU: Backend = {
  optimize: [dropMarkers, widenProducts(), answerEmpties, shareCommonNodes],
  lower: [unfoldFloat64, blockSums, shareCommonNodes],
  buffers: writeInPlace(),
};

/** Its passes change nothing but rounding. */
export function tunedCpu({ threads, shards, channelBlock, mostNodes }: CpuOptions = {}): Backend {
  return {
    optimize: PLAIN_CPU.optimize,
    partition(roots, batched) {
      if (threads === undefined) return undefined;
      const division = shards ? divide(roots, batched, shards) : chooseDivision(roots, batched, threads, channelBlock);
      return division?.handedOver.length ? shard(roots, division, threads) : undefined;
    },
    lower: [
      multiplyMasks,
      gatherSparseScatters,
      batchLast(channelBlock),
      rectifyPools,
      fuseClips,
      fuseProducts,
      blockSums,
      fuseSums,
      shareCommonNodes,
    ],
    buffers: writeInPlace({ inStretches: true, hasPool: threads !== 1, mostNodes }),
  };
}
