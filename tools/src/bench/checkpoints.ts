// The same as ../../python/peer_checkpoints.py.
import { AdamW, arange, loadPretrained, type Module, ones, rand, randn, Trainer } from "nodegrad";
import { CHECKPOINTS } from "./texts.js";
import type { Batch } from "./workloads.js";

export async function setUpCheckpoint(name: string): Promise<{ model: Module; trainer: Trainer; batches: Batch[] }> {
  const { from, shape } = CHECKPOINTS[name];
  const model = await loadPretrained(from, { labels: 10, progress: false });
  const inputs: Batch =
    shape.length === 2
      ? { input_ids: rand(shape).mul(29_000).add(1000).cast("int64"), attention_mask: ones(shape, { dtype: "int64" }) }
      : { pixel_values: randn(shape) };
  const loss = (batch: Batch) => model.forward(batch).loss;
  const trainer = new Trainer({ model, optimizer: new AdamW({ learningRate: 5e-5 }), loss });
  return { model, trainer, batches: [{ ...inputs, labels: arange(shape[0]).minimum(9) }] };
}
