// Loads the library on this thread, or only in a worker.
import { isMainThread, Worker } from "node:worker_threads";
import { runtimeVersion } from "@nodegrad/runtime";
import { ones } from "@nodegrad/tensor";

if (isMainThread && process.argv[2] === "worker") new Worker(new URL(import.meta.url));
else console.log(JSON.stringify(runtimeVersion() && ones([1]).add(1).item()));
