// Workers that each fill 128 MB of the arena and are terminated in mid-run, while this thread compiles in between.
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { compile, ones } from "@nodegrad/tensor";

if (isMainThread) {
  const seen = [];
  for (let round = 1; round <= 3; round++) {
    const worker = new Worker(new URL(import.meta.url));
    await once(worker, "message");
    ones([round]).add(1);
    await worker.terminate();
    seen.push({ megabytes: process.memoryUsage().rss / 2 ** 20, threads: readdirSync("/proc/self/task").length });
  }
  console.log(JSON.stringify(seen));
} else {
  const outerSum = compile((column, row) => column.add(row).max());
  const run = () => outerSum(ones([4099, 1]), ones([1, 8191]));
  run();
  parentPort.postMessage("ready");
  for (;;) run();
}
