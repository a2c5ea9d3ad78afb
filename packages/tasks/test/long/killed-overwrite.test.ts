import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setThreadCount } from "@nodegrad/runtime";
import { inspectModel } from "@nodegrad/tasks";
import { expect, test } from "vitest";
import { contentsOf, statesDuring } from "../../../../test-support/files.js";
import { temporaryFolder } from "../../../../test-support/folder.js";
import { answerOf, modelIn, train } from "../small-run.js";

setThreadCount(1);

test("an overwrite that is killed at any moment leaves the old run or the new one, and can be resumed", async () => {
  const out = temporaryFolder();
  writeFileSync(join(out, "notes.txt"), "mine");
  await train(out);
  const [old, oldFiles] = [await answerOf(out), contentsOf(out)];
  const states = await statesDuring(out, () => train(out, { target: "bill", overwrite: true }));
  const [fresh, freshFiles] = [await answerOf(out), contentsOf(out)];
  expect(Object.keys(freshFiles).filter((name) => /^\.|labels|notes/.test(name))).toEqual(["notes.txt"]);

  const answers = [];
  for (const state of states) {
    answers.push(await answerOf(state));
    const files = contentsOf(state);
    const itsRun = [oldFiles, freshFiles].find((run) => run["model.onnx"] === files["model.onnx"]);
    for (const name of itsRun ? ["labels.json", "preprocessing.json", "metrics.json"] : [])
      expect(files[name], name).toBe(itsRun[name]);
    expect(readFileSync((await inspectModel(state)).file, "latin1")).toBe(
      (answers.at(-1) === old ? oldFiles : freshFiles)["model.onnx"],
    );
    if (state === states[0]) continue;
    await train(state, { target: "bill", resume: true });
    expect([modelIn(state), Object.keys(contentsOf(state))]).toEqual([modelIn(out), Object.keys(freshFiles)]);
  }
  expect(answers.filter((answer, index) => answer !== answers[index - 1])).toEqual([old, fresh]);
});
