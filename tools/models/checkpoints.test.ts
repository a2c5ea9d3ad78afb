// Real checkpoints against transformers, whose results are from tools/python/checkpoint_references.py.
import { readFileSync } from "node:fs";
import { loadPretrained, loadTokenizer } from "nodegrad";
import { expect, test } from "vitest";
import { expectDigest, outputsOf, tensorsOf } from "../../packages/models/test/tiny.js";

const CHECKPOINTS = JSON.parse(readFileSync(new URL("./fixtures/checkpoints.json", import.meta.url), "utf8"));

test.each(Object.keys(CHECKPOINTS))("%s", async (name) => {
  const { texts, pair, inputs, outputs } = CHECKPOINTS[name];
  const found = outputsOf(await loadPretrained(name, { progress: false }), tensorsOf(inputs));
  for (const [key, [shape, digest]] of Object.entries(outputs)) {
    expect(found[key].shape).toEqual(shape);
    expectDigest(found[key], digest, key);
  }
  if (!texts) return;
  const tokenizer = await loadTokenizer(name, { progress: false });
  const { input_ids, attention_mask } = await tokenizer.batch(texts);
  expect([input_ids.toArray(), attention_mask.toArray()]).toEqual([inputs.input_ids.ids, inputs.attention_mask.ids]);
  expect(await tokenizer.encode(texts, { maxLength: 16 })).toEqual(pair);
  expect(await tokenizer.decode(await tokenizer.encode("one two"))).toBe("one two");
});
