// Stalls in the middle of a write.
import { writeSync } from "node:fs";
import { writeAtomically } from "../../dist/internal.js";

function* pieces() {
  yield Buffer.from("half");
  writeSync(1, "writing");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
}
await writeAtomically("child", process.argv[2], pieces());
