// Real language models against transformers' replies, and a run's exports in the programs that they are for.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectRejection } from "../../test-support/expect.js";
import { temporaryFolder } from "../../test-support/folder.js";

// With two versions of onnxruntime-node, transformers.js has to come first.
const { pipeline } = await import("@huggingface/transformers");
const { exportRun, loadGenerator, loadTokenizer, trainLanguage } = await import("nodegrad");
const { byteTokenizer, pieceTokenizer, writeLanguageModel } = await import("../../test-support/language.js");

const REPLIES = JSON.parse(readFileSync(new URL("./fixtures/replies.json", import.meta.url), "utf8"));
const withoutLlama = spawnSync("llama-completion", ["--version"]).status !== 0 && !process.env.NODEGRAD_REQUIRE_LLAMA;
/** It keeps keys and values in 16 bits by default, which tips the ties of a random model. */
const EXACT = ["-ctk", "f32", "-ctv", "f32", "-fa", "off"];
const llama = (program, ...args) => execFileSync(`llama-${program}`, args, { encoding: "utf8", stdio: "pipe" });
const completion = (file, prompt, count, ...flags) =>
  llama(
    "completion",
    "-m",
    file,
    "-p",
    prompt,
    "-n",
    String(count),
    "--temp",
    "0",
    "--no-display-prompt",
    ...EXACT,
    ...flags,
  )
    .replace(" [end of text]", "")
    .trim();

async function exported(run, format, quantize) {
  const out = join(temporaryFolder(), "model");
  await exportRun(run, { format, out, quantize, progress: false });
  return out;
}

async function inTransformersJs(folder, task, prompt, max_new_tokens) {
  const write = await pipeline(task, folder);
  const [{ generated_text }] = await write(prompt, { max_new_tokens, do_sample: false });
  await write.dispose();
  return generated_text;
}

test.each(Object.keys(REPLIES))("%s writes transformers' greedy reply", async (name) => {
  const { prompt, text } = REPLIES[name];
  expect((await (await loadGenerator(name, { progress: false })).generate(prompt, { maxTokens: 48 })).text).toBe(text);
});

test.each([
  ["openai-community/gpt2", "text-generation", true],
  ["google/flan-t5-small", "text2text-generation", false],
])("and so does the ONNX export of %s in transformers.js", async (name, task, repeats) => {
  const { prompt, text } = REPLIES[name];
  expect(await inTransformersJs(await exported(name, "onnx"), task, prompt, 48)).toBe((repeats ? prompt : "") + text);
});

test("SmolLM2 learns a format, and each export gives the run's reply", async () => {
  const things =
    "lamp river chair cloud stone bread horse window garden pencil mirror bottle forest candle bridge pillow".split(
      " ",
    );
  const data = things.map((thing) => ({ prompt: `Add ${thing}`, completion: `{"add": "${thing}"}` }));
  const options = { from: "HuggingFaceTB/SmolLM2-135M-Instruct", out: temporaryFolder(), epochs: 4, batchSize: 4 };
  const { folder } = await trainLanguage(data, options);
  const [prompt, reply] = ["Add table", '{"add": "table"}'];
  for (const from of [folder, await exported(folder, "safetensors")])
    expect(await (await loadGenerator(from)).generate(prompt)).toMatchObject({ text: reply, finish: "stop" });
  const chat = await inTransformersJs(
    await exported(folder, "onnx"),
    "text-generation",
    [{ role: "user", content: prompt }],
    30,
  );
  expect(chat.at(-1).content).toBe(reply);
  for (const quantize of withoutLlama ? [] : [undefined, "int8"])
    expect(completion(await exported(folder, "gguf", quantize), prompt, 30, "--jinja", "--single-turn")).toBe(reply);
});

describe.skipIf(withoutLlama)("llama.cpp", () => {
  const wordsAnd = (digits) =>
    String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
  const llama3 = {
    rope_type: "llama3",
    factor: 8,
    low_freq_factor: 1,
    high_freq_factor: 4,
    original_max_position_embeddings: 32,
  };
  const gemma = { model_type: "gemma3_text", num_hidden_layers: 6, sliding_window: 4, query_pre_attn_scalar: 16 };

  test.each([
    [{ rope_theta: 500, rope_scaling: llama3 }, byteTokenizer(wordsAnd(String.raw`\p{N}{1,3}`))],
    [{ rope_scaling: { rope_type: "linear", factor: 4 } }, pieceTokenizer()],
    [{ model_type: "qwen2" }, byteTokenizer(wordsAnd(String.raw`\p{N}`))],
    [
      { model_type: "qwen3", rope_scaling: { rope_type: "yarn", factor: 4, original_max_position_embeddings: 128 } },
      byteTokenizer(),
    ],
    [gemma, pieceTokenizer()],
  ])("splits and continues a text as we do, with %j", async (config, tokenizer) => {
    const from = await writeLanguageModel({ config, tokenizer, template: "", lettersOnly: true });
    const [file, text] = [await exported(from, "gguf"), "at the cat's 1212 ½ 世界"];
    expect(JSON.parse(llama("tokenize", "-m", file, "-p", text, "--ids"))).toEqual(
      await (await loadTokenizer(from)).encode(text),
    );
    const generator = await loadGenerator(from);
    for (const prompt of ["the cat sat on a mat", "one more line of words to go on from"])
      expect(completion(file, prompt, 12, "-no-cnv")).toBe((await generator.generate(prompt, { maxTokens: 12 })).text);
  });

  test.each([
    [{ hidden_act: "relu" }, undefined, /its activation/],
    [{ ...gemma, sliding_window_pattern: 2 }, undefined, /its sliding windows/],
    [{}, byteTokenizer(String.raw`\w+`), /its tokenizer splits text/],
  ])("is not given %j, which it would compute otherwise", async (config, tokenizer, message) => {
    await expectRejection(exported(await writeLanguageModel({ config, tokenizer }), "gguf"), "UNSUPPORTED", message);
  });
});
