import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadOnnx } from "@nodegrad/onnx";
import { loadPredictor, trainEmbeddings, trainText } from "@nodegrad/tasks";
import { saveSafetensors, tensor } from "@nodegrad/tensor";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../test-support/folder.js";
import { findSource } from "../dist/backbone/source.js";
import { readEncoderFolder } from "../dist/text/folder.js";
import { pooled } from "../dist/text/pooling.js";
import { Tokens } from "../dist/text/tokens.js";
import { mockHub } from "./mock-hub.js";
import { writeEncoder } from "./tiny.js";

const PAIRS = Array.from({ length: 12 }, (_, row) => ({ asked: `w${row}`, found: `w${row + 12}` }));
const UNCHANGED = { epochs: 1, learningRate: 1e-12 };
const BERT = { type: "BertNormalizer", clean_text: true, handle_chinese_chars: true, lowercase: false };

const modules = (...kinds) =>
  ["Transformer", "Pooling", ...kinds].map((kind, at) => ({
    path: at > 0 ? `${at}_${kind}` : "",
    type: `sentence_transformers.models.${kind}`,
  }));

/** The tiny encoder, with these entries added to its files. */
async function encoderWith(files) {
  const folder = await writeEncoder(temporaryFolder());
  for (const [name, value] of Object.entries(files)) {
    const path = join(folder, name);
    const own = /^(tokenizer|config\.)/.test(name) && JSON.parse(readFileSync(path, "utf8"));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, JSON.stringify(own ? { ...own, ...value } : value));
  }
  return folder;
}

async function tokensOf(files) {
  const folder = await encoderWith(files);
  const { tokenizer, maxLength } = await readEncoderFolder({ folder }, 2);
  return Tokens.open(folder, tokenizer, { maxLength, inputs: [], version: 2 });
}

async function runFrom(from) {
  const out = temporaryFolder();
  await trainEmbeddings(PAIRS, { query: "asked", document: "found", from, out, ...UNCHANGED });
  return out;
}

/** The encoder's state for a token's id. The word wN has the id N + 4. */
async function stateOf(from, id) {
  const ids = tensor([[id]], { dtype: "int64" });
  const model = await loadOnnx(join(from, "onnx", "model.onnx"));
  return model.forward({ input_ids: ids, attention_mask: ids.clone() }).last_hidden_state.toArray()[0][0];
}

const unit = (vector) => vector.map((value) => expect.closeTo(value / Math.hypot(...vector), 5));

const FOUR = { "sentence_bert_config.json": { max_seq_length: 4 } };
const STORED = { max_length: 3, stride: 0, strategy: "LongestFirst", direction: "Left" };
const FIXED = { strategy: { Fixed: 9 }, direction: "Right", pad_id: 0, pad_type_id: 0, pad_token: "[PAD]" };

test.each([
  ["a long text keeps its closing token", FOUR, "w0 w1 w2", [2, 4, 5, 3]],
  ["truncation_side", { ...FOUR, "tokenizer_config.json": { truncation_side: "left" } }, "w0 w1 w2", [2, 5, 6, 3]],
  ["stored truncation", { ...FOUR, "tokenizer.json": { truncation: STORED } }, "w0 w1 w2", [2, 5, 6, 3]],
  ["stored padding", { "tokenizer.json": { padding: FIXED } }, "w0", [2, 4, 3]],
  ["a Chinese character past U+FFFF", { "tokenizer.json": { normalizer: BERT } }, "w0𠀋w1", [2, 4, 1, 5, 3]],
  ["letters of any script", { "tokenizer.json": { pre_tokenizer: { type: "Whitespace" } } }, "w0ü w1", [2, 1, 5, 3]],
  ["the sentence model's do_lower_case", { "sentence_bert_config.json": { do_lower_case: true } }, "W0", [2, 4, 3]],
  [
    "the tokenizer's do_lower_case",
    { "tokenizer.json": { normalizer: BERT }, "tokenizer_config.json": { do_lower_case: true } },
    "Ŵ0",
    [2, 4, 3],
  ],
])("tokens: %s", async (_, files, text, ids) => {
  const [encoded] = await (await tokensOf(files)).encode([text]);
  expect([...encoded.ids]).toEqual(ids);
});

test("a panic in the tokenizer is an error for that call alone", async () => {
  const tokens = await tokensOf({});
  const damaged = tokensOf({ "tokenizer.json": { normalizer: { type: "Precompiled", precompiled_charsmap: null } } });
  await expect(damaged).rejects.toMatchObject({ code: "BAD_FILE", message: expect.stringMatching(/Precompiled/) });
  expect([...(await tokens.encode(["w3"]))[0].ids]).toEqual([2, 7, 3]);
});

test.each([
  ["cls", 8, -2],
  ["max", 8, -1],
  ["mean", 1 / 4, -7 / 3],
  ["mean_sqrt_len_tokens", 1 / 2, -7 / Math.sqrt(3)],
  ["weightedmean", (8 - 4 - 3 - 16) / 10, (-4 - 3 - 16) / 9],
  ["lasttoken", -4, -4],
])("pooling by %s leaves out padding, and a prompt if asked", (mode, whole, afterPrompt) => {
  const outputs = { last_hidden_state: tensor([[[8], [-2], [-1], [-4], [99]]]) };
  const inputs = { attention_mask: tensor([[1, 1, 1, 1, 0]], { dtype: "int64" }) };
  const found = [0, 1].map((skipped) => pooled(outputs, inputs, mode, skipped).item());
  expect(found).toEqual([whole, afterPrompt].map((value) => expect.closeTo(value, 5)));
});

test.each([
  [{ pooling_mode_mean_tokens: true, pooling_mode_cls_token: true, pooling_mode_max_tokens: false }, ["cls", "mean"]],
  [{ pooling_mode: "lasttoken" }, "lasttoken"],
  [{ pooling_mode: ["mean", "max"] }, ["mean", "max"]],
])("the pooling %j is read", async (config, pooling) => {
  const folder = await encoderWith({ "modules.json": modules("Normalize"), "1_Pooling/config.json": config });
  expect((await readEncoderFolder({ folder }, 2)).pooling).toEqual(pooling);
});

test("the files of a model's modules are fetched with it", async () => {
  const hub = await mockHub();
  const files = { "modules.json": modules("Dense"), "1_Pooling/config.json": {}, "2_Dense/model.safetensors": "..." };
  for (const [name, value] of Object.entries(files)) hub.files[name] = Buffer.from(JSON.stringify(value));
  const { folder } = await findSource("test", "acme/tiny", { say() {} });
  for (const name of Object.keys(files)) expect(readFileSync(join(folder, name))).toEqual(hub.files[name]);
});

test("each role gets its prompt, also in a run that starts from the run", async () => {
  const from = await encoderWith({
    "modules.json": modules(),
    "1_Pooling/config.json": { pooling_mode: "mean" },
    "config_sentence_transformers.json": { prompts: { query: "w20 ", passage: "w21 " } },
  });
  const predictor = await loadPredictor(await runFrom(await runFrom(from)));
  const expected = async (prompt) => {
    const states = await Promise.all([2, prompt, 4, 3].map((id) => stateOf(from, id)));
    return { embedding: unit(states.reduce((total, state) => total.map((value, at) => value + state[at]))) };
  };
  expect(await predictor.predict("w0", { role: "query" })).toEqual(await expected(24));
  expect(await predictor.predict({ asked: "w0" })).toEqual(await expected(24));
  expect(await predictor.predict({ found: "w0" })).toEqual(await expected(25));
});

test("a Dense module after a pooling without the prompt is trained and carried on", async () => {
  const from = await encoderWith({
    "modules.json": modules("Dense", "Normalize"),
    "1_Pooling/config.json": { pooling_mode: "cls", include_prompt: false },
    "2_Dense/config.json": { activation_function: "torch.nn.modules.activation.Tanh" },
    "config_sentence_transformers.json": { prompts: { all: "w20 w21 " }, default_prompt_name: "all" },
  });
  const [rows, bias] = [[1, 2, 3].map((row) => Array.from({ length: 16 }, (_, at) => Math.cos(row * at))), [1, 0, -1]];
  const weights = { "linear.weight": tensor(rows), "linear.bias": tensor(bias) };
  await saveSafetensors(join(from, "2_Dense", "model.safetensors"), weights);
  const state = await stateOf(from, 9);
  const expected = rows.map((row, at) => Math.tanh(row.reduce((sum, value, i) => sum + value * state[i], bias[at])));
  const first = await runFrom(from);
  for (const run of [first, await runFrom(first)])
    expect(await (await loadPredictor(run)).predict("w5 w6")).toEqual({ embedding: unit(expected) });
});

test.each([
  [{ "modules.json": modules("LayerNorm"), "1_Pooling/config.json": {} }, /module .*LayerNorm/],
  [{ "modules.json": modules("Dense"), "1_Pooling/config.json": {} }, /2_Dense.*model\.safetensors/],
  [{ "modules.json": modules(), "1_Pooling/config.json": { pooling_mode: "median" } }, /pooling "median"/],
  [{ "modules.json": modules() }, /1_Pooling.*is missing/],
  [{ "sentence_bert_config.json": { query_length: 8 } }, /query_length/],
  [{ "sentence_bert_config.json": { max_seq_length: 2 } }, /no room for a text/],
])("what cannot be followed is refused by name: %#", async (files, message) => {
  await expect(runFrom(await encoderWith(files))).rejects.toThrow(message);
});

test("copies of a text count as one in the split, whatever their case and spacing", async () => {
  const rows = Array.from({ length: 20 }, (_, at) =>
    [`w${at} w1`, `W${at}  w1`, ` w${at} w1`].map((body) => ({ body, side: "ab"[at % 2] })),
  ).flat();
  const options = { text: "body", target: "side", from: await encoderWith({}), freeze: true, epochs: 1 };
  const drawn = await trainText(rows, { ...options, validationFraction: 0.23, out: temporaryFolder() });
  expect(drawn.metrics.split).toMatchObject({ training: 48, validation: 12 });
  const given = await trainText(rows, { ...options, validation: [rows[0], rows[3]], out: temporaryFolder() });
  expect(given.metrics.split).toMatchObject({ training: 54, validation: 2 });
});
