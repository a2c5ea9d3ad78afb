// Direct preference optimization (Rafailov and others, 2023): -log σ(β (margin - the reference's margin)).
import { logSigmoid } from "@nodegrad/layers";
import type { PretrainedModel } from "@nodegrad/models/internal";
import type { Tensor } from "@nodegrad/tensor";
import type { Batch } from "../../run/batches.js";
import { packedLoss } from "./packing.js";

/** log p(chosen) - log p(rejected), as [rows, pairs]. */
export function marginsOf(model: PretrainedModel, batch: Batch): Tensor {
  const { labels, sides, pairs } = batch;
  const losses = packedLoss(model, batch, "none").reshape([labels.dim(0), 1, labels.dim(1)]);
  const [owners, numbers] = [sides.unsqueeze(1), pairs.unsqueeze(2)];
  const signs = owners.equal(numbers.neg()).cast("float32").sub(owners.equal(numbers).cast("float32"));
  return losses.mul(signs).sum(2);
}

export function preferenceLoss(model: PretrainedModel, batch: Batch, beta: number): { loss: Tensor; accuracy: Tensor } {
  const [gains, isPair] = [marginsOf(model, batch).sub(batch.margins), batch.pairs.greater(0).cast("float32")];
  const mean = (x: Tensor): Tensor => x.mul(isPair).sum().div(isPair.sum());
  return { loss: mean(logSigmoid(gains.mul(beta)).neg()), accuracy: mean(gains.greater(0).cast("float32")) };
}
