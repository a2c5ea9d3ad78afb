// One measurement for scale.ts, in a process of its own. Prints a number.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setThreadCount, world } from "nodegrad";
import { median } from "./timing.js";
import { setUp, WORKLOADS } from "./workloads.js";

const [what, name, count] = process.argv.slice(2);
const workload = WORKLOADS[name];

const MEASURES: Record<string, () => Promise<number>> = {
  /** Milliseconds for the workload's batch, which the ranks divide among them, with one thread to a replica. */
  async step() {
    setThreadCount(1);
    const shape = workload.shape.with(0, workload.shape[0] / world().size);
    const { trainer, batch } = setUp({ ...workload, shape }, { replicas: Number(count) });
    const times = Array.from({ length: name === "cnn" ? 40 : 7 }, () => {
      const start = performance.now();
      trainer.step(batch);
      return performance.now() - start;
    });
    return median(times.slice(2));
  },
  /** The peak of resident megabytes. */
  async memory() {
    const { trainer, batch } = setUp(workload, { accumulation: Number(count) });
    for (let step = 0; step < 3; step++) trainer.step(batch);
    return process.resourceUsage().maxRSS / 1024;
  },
  /** The event loop's longest delay in milliseconds, from the second step to the 20th. */
  async delay() {
    const { trainer, batch } = setUp(workload, { replicas: Number(count) });
    const delays = monitorEventLoopDelay({ resolution: 1 });
    await trainer.fit(Array(20).fill(batch), { onStep: ({ step }) => step === 1 && delays.enable() });
    return delays.max / 1e6;
  },
};

const result = await MEASURES[what]();
// As text: mpirun gives its ranks a terminal, on which a number would be coloured.
if (world().rank === 0) console.log(String(result));
