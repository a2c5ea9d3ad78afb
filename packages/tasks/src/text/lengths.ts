import type { Encoded } from "@nodegrad/models/internal";

const LIMITS = [16, 32, 48, 64, 96, 128, 192, 256];

/**
 * Training batches texts of one group together. Sorting by exact length would leave the shuffle little to mix, and
 * would fill a batch with the pairs of one document. A resumed run needs the same groups to get the same batches.
 */
export function lengthGroup({ ids: { length } }: Encoded): number {
  const last = LIMITS[LIMITS.length - 1];
  return LIMITS.find((limit) => limit >= length) ?? last * Math.ceil(length / last);
}
