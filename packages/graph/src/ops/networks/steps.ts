// Rows [steps · batch, n], taken apart into steps and put together again.
//
// The runtime sorts a graph a hundred times while it loads it, and each sort takes as long as the nodes times those
// that are ready but not yet due. A slice for each step would be that many, so long sequences go through blocks.

import type { Value } from "../../ir/value.js";
import { type Dim, multiplyDims } from "../../types/dim.js";
import { concat, narrow } from "../movement/slice.js";

const BLOCK = 64;

function blockStarts(steps: number): number[] {
  return Array.from({ length: Math.ceil(steps / BLOCK) }, (_, index) => index * BLOCK);
}

export function splitSteps(rows: Value, steps: number, batch: Dim): Value[] {
  const part = (whole: Value, start: number, length: number): Value =>
    narrow(whole, 0, multiplyDims(batch, start), multiplyDims(batch, length));
  return blockStarts(steps).flatMap((start) => {
    const length = Math.min(BLOCK, steps - start);
    const block = part(rows, start, length);
    return Array.from({ length }, (_, time) => part(block, time, 1));
  });
}

export function joinSteps(steps: readonly Value[]): Value {
  const blocks = blockStarts(steps.length).map((start) => concat(steps.slice(start, start + BLOCK), 0));
  return concat(blocks, 0);
}
