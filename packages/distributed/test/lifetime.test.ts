import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { temporaryFolder } from "../../../test-support/folder.js";
import { resultOfRanks, runRanks, withoutMpi } from "../../../test-support/mpi.js";

const child = (name) => new URL(`children/${name}.js`, import.meta.url);

describe.skipIf(withoutMpi)("an MPI job", () => {
  test.each([
    ["throws", "throw", [/rank 1 of 2 on \S+ is exiting with code 1/, /the loader broke/]],
    ["exits with a code", "exit", [/rank 1 of 2 on \S+ is exiting with code 7/]],
    // The launcher's words. MPICH's names the process, and not its rank.
    ["is killed", "kill", [/rank 1 .*signal 9|BAD TERMINATION/s]],
    ["returns early", "return", [/rank 1 has ended, while rank 0 waits for it in allReduce\(1 tensor/]],
  ])("ends when a rank %s", async (_, how, messages) => {
    const { exit, stdout, stderr } = await runRanks(2, child("ending"), [how]);
    expect(exit).toBeGreaterThan(0);
    for (const message of messages) expect(stdout + stderr).toMatch(message);
  });

  test("goes on after a buffer is transferred in mid-collective, which every rank is told", async () => {
    const lost = (name) =>
      expect.stringMatching(new RegExp(`^BUFFER_LOST ${name}: on rank 1, the buffer of tensor 1 `));
    const outcomes = [lost("allReduce"), lost("allReduce"), lost("broadcast"), [2, 2]];
    expect(await resultOfRanks(2, child("transfer"))).toEqual([outcomes, outcomes]);
  });

  test("ends when a rank never joins", async () => {
    const { exit, stderr } = await runRanks(2, child("absent"), [], { env: { NODEGRAD_JOIN_TIMEOUT: "0.2" } });
    expect(exit).toBeGreaterThan(0);
    expect(stderr).toMatch(/has waited 0.2 s for the other ranks to call world/);
  });

  test("finishes a started collective on exit, and refuses a later one", async () => {
    expect(await runRanks(2, child("ending"), ["late"])).toEqual({
      exit: 0,
      stdout: expect.stringMatching(/^barrier: this process is exiting/),
      stderr: "",
    });
  });

  test.runIf(process.platform === "linux")(
    "leaves signals, WebAssembly, workers, children and reloads sane",
    async () => {
      const folder = temporaryFolder();
      writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
      symlinkSync(fileURLToPath(new URL("../node_modules", import.meta.url)), join(folder, "node_modules"));
      const both = {
        sameHandlers: true,
        heard: ["SIGINT", "SIGTERM", "SIGHUP"],
        trap: "memory access out of bounds",
        reloaded: [true, 2],
      };
      const refusal = (message) => ({ code: "MPI_UNAVAILABLE", message: expect.stringMatching(message) });
      expect(await resultOfRanks(2, child("neighbours"), [folder])).toMatchObject([
        { ...both, worker: refusal(/worker thread .* main thread/) },
        { ...both, child: refusal(/inherited \w+=2 from process \d+/) },
      ]);
    },
  );
});
