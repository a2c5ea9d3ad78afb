// our-side.js WORKLOAD [count]
// Serves a workload, or prints the FLOPs of one pass over its batches.
import { isFrozen } from "@nodegrad/tensor/internal";
import { kernelsInUse, type Module, randn, runtimeVersion, type Trainer } from "nodegrad";
import { setUpCheckpoint } from "./checkpoints.js";
import { setUpMiniLm } from "./minilm.js";
import { operationsIn } from "./operations.js";
import { workloadNamed } from "./random-workloads.js";
import { serve } from "./serve.js";
import { CHECKPOINTS } from "./texts.js";
import { type Batch, setUp } from "./workloads.js";

async function trainingOf(name: string): Promise<{ model: Module; trainer: Trainer; batches: Batch[] }> {
  const workload = workloadNamed(name);
  if (workload === undefined) return name in CHECKPOINTS ? setUpCheckpoint(name) : setUpMiniLm(name);
  const { batch, ...rest } = setUp(workload);
  return { ...rest, batches: [batch] };
}

const [name, mode] = process.argv.slice(2);
const version = `nodegrad (${kernelsInUse()}, ONNX Runtime ${runtimeVersion()})`;

if (name === "matmul") {
  const [a, b] = [0, 1].map(() => randn([Number(mode), Number(mode)]));
  await serve({ version, parameters: 0, step: () => Number(a.matmul(b).data()[0]) });
} else {
  const { model, trainer, batches } = await trainingOf(name);
  if (mode === "count") {
    console.log(batches.reduce((sum, batch) => sum + operationsIn(() => trainer.step(batch)), 0));
  } else {
    const parameters = [...model.parameters().values()].reduce((sum, x) => sum + (isFrozen(x) ? 0 : x.size), 0);
    let steps = 0;
    await serve({ version, parameters, step: () => trainer.step(batches[steps++ % batches.length]) });
  }
}
