import { loadPretrained } from "@nodegrad/models";
import { expect, test } from "vitest";
import { writeLanguageModel } from "../../../../test-support/language.js";

test("a bfloat16 model writes the CPU's tokens on the GPU", async () => {
  const folder = await writeLanguageModel({ config: { model_type: "gemma3_text", sliding_window: 3 } });
  const written = [];
  for (const device of ["cpu", process.env.NODEGRAD_DEVICE]) {
    const [model, steps] = [await loadPretrained(folder, { device }), []];
    const options = { maxTokens: 8, repetitionPenalty: 3, stopTokens: [] };
    for await (const ids of model.generateAll([[70, 80, 90], [100]], options)) steps.push(ids);
    written.push(steps);
  }
  expect(written[1]).toEqual(written[0]);
});
