// Rank 1 ends in the named way, while rank 0 waits for it.
import { world } from "@nodegrad/distributed";
import { zeros } from "@nodegrad/tensor";

const job = world();
const how = process.argv[2];
const weights = zeros([4]);

if (how === "late") {
  // Both finish well: rank 0 exits with a collective under way.
  process.on("exit", () => {
    try {
      job.barrier();
    } catch ({ message }) {
      if (job.rank === 0) console.log(message);
    }
  });
  if (job.rank === 0) {
    job.allReduceAsync([weights]);
    process.exit(0);
  }
  setTimeout(() => job.allReduce([weights]), 50);
} else if (job.rank === 0) {
  // Not even a rank that swallows the error and stays alive keeps the job from ending.
  setInterval(() => {}, 1000);
  await job.allReduceAsync([weights]).catch(({ message }) => console.error(message));
} else if (how === "throw") {
  throw new Error("the loader broke");
} else if (how === "exit") {
  process.exit(7);
} else if (how === "kill") {
  process.kill(process.pid, "SIGKILL");
}
