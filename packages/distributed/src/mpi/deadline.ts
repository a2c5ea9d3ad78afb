import { hostname } from "node:os";
import { Worker } from "node:worker_threads";
import { invalidArgument } from "@nodegrad/base/internal";

const VARIABLE = "NODEGRAD_JOIN_TIMEOUT";
const DEFAULT_SECONDS = 600;

const WATCHER = `
  const { joined, milliseconds, message } = require("node:worker_threads").workerData;
  if (Atomics.wait(joined, 0, 0, milliseconds) === "timed-out") {
    try {
      require("node:fs").writeSync(2, message);
    } finally {
      process.kill(process.pid, "SIGKILL");
    }
  }`;

/**
 * MPI_Init waits for ever for a rank that has already ended with code 0, and cannot be interrupted. So another thread
 * watches the time, and kills this process, upon which the launcher ends the job.
 */
export function withJoinDeadline<T>(join: () => T): T {
  const seconds = Number(process.env[VARIABLE] || DEFAULT_SECONDS);
  if (!(seconds > 0)) throw invalidArgument("world", VARIABLE, "a number of seconds above 0", process.env[VARIABLE]);
  const message =
    `nodegrad: process ${process.pid} on ${hostname()} has waited ${seconds} s for the other ranks to call world(), ` +
    `and ends the job. Call it at the start of the script on every rank, or raise ${VARIABLE}.\n`;
  const joined = new Int32Array(new SharedArrayBuffer(4));
  const workerData = { joined, milliseconds: seconds * 1000, message };
  new Worker(WATCHER, { eval: true, execArgv: [], env: {}, workerData }).unref();
  try {
    return join();
  } finally {
    Atomics.store(joined, 0, 1);
    Atomics.notify(joined, 0);
  }
}
