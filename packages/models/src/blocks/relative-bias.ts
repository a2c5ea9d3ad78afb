import { Embedding } from "@nodegrad/layers";
import { arange, type Tensor, tensor } from "@nodegrad/tensor";

interface Bucketing {
  readonly buckets: number;
  /** From this distance on, all share the last bucket. */
  readonly furthest: number;
  /** Otherwise later keys share the query's own bucket. */
  readonly isBidirectional: boolean;
}

/** Half the buckets have one distance each, and the others grow geometrically. It rounds as PyTorch's float32 does. */
function bucketOf(offset: number, { buckets: all, furthest, isBidirectional }: Bucketing): number {
  const buckets = isBidirectional ? all >> 1 : all;
  const [distance, exact] = [isBidirectional ? Math.abs(offset) : Math.max(-offset, 0), buckets >> 1];
  const { fround, log } = Math;
  const share = fround(fround(log(fround(distance / exact))) / fround(log(furthest / exact)));
  const far = Math.min(exact + Math.trunc(fround(share * (buckets - exact))), buckets - 1);
  return (isBidirectional && offset > 0 ? buckets : 0) + (distance < exact ? distance : far);
}

/** T5's learned term for each head and each distance between a query and a key. */
export class RelativeBias extends Embedding {
  private readonly bucketing: Bucketing;

  constructor(rows: number, heads: number, bucketing: Bucketing) {
    super(rows, heads);
    this.bucketing = bucketing;
  }

  /** [1, heads, length, length], for ids [batch, length]; or for the `given` offsets of keys from queries. */
  between(ids: Tensor, given?: Tensor): Tensor {
    const [{ furthest }, { device }] = [this.bucketing, ids];
    const buckets = Int32Array.from({ length: 2 * furthest + 1 }, (_, at) => bucketOf(at - furthest, this.bucketing));
    const places = arange(ids.dim(1), { dtype: "int32", device });
    const offsets = (given ?? places.sub(places.unsqueeze(1))).clamp(-furthest, furthest).add(furthest);
    return this.forward(tensor(buckets, { device })).indexSelect(0, offsets).permute([2, 0, 1]).unsqueeze(0);
  }
}
