import {
  AdamW,
  crossEntropy,
  Linear,
  loadOnnx,
  Module,
  type OnnxModule,
  type Tensor,
  Trainer,
  tensor,
  zeros,
} from "nodegrad";
import { download } from "../download.js";
import { MINILM, readTexts, type TextBatch } from "./texts.js";
import type { Batch } from "./workloads.js";

/** The same as in ../../python/peer_minilm.py. The file has no dropout. */
class Classifier extends Module {
  encoder: OnnxModule;
  head = new Linear(384, 10);

  constructor(encoder: OnnxModule) {
    super();
    this.encoder = encoder;
  }

  forward(inputs: Batch): Tensor {
    const mask = inputs.attention_mask.cast("float32").unsqueeze(2);
    const states = this.encoder.forward(inputs).last_hidden_state;
    return this.head.forward(states.mul(mask).sum(1).div(mask.sum(1)));
  }
}

function padded({ ids, labels }: TextBatch): Batch {
  const length = Math.max(...ids.map((row) => row.length));
  const rows = ids.map((row) => Array.from({ length }, (_, at) => row[at] ?? 0));
  const integers = (values: number[] | number[][]): Tensor => tensor(values, { dtype: "int64" });
  return {
    input_ids: integers(rows),
    attention_mask: integers(rows.map((row) => row.map(Math.sign))),
    token_type_ids: zeros([rows.length, length], { dtype: "int64" }),
    labels: integers(labels),
  };
}

export async function setUpMiniLm(workload: string): Promise<{ model: Module; trainer: Trainer; batches: Batch[] }> {
  const encoder = await loadOnnx(await download(...MINILM));
  if (workload === "minilm-lora") encoder.addLora(/query|value/, { rank: 8, alpha: 16 });
  const model = new Classifier(encoder);
  const loss = ({ labels, ...inputs }: Batch): Tensor => crossEntropy(model.forward(inputs), labels);
  const trainer = new Trainer({ model, optimizer: new AdamW({ learningRate: 5e-5 }), loss });
  return { model, trainer, batches: readTexts(workload).map(padded) };
}
