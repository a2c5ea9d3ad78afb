import { readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Embedding, Linear, Module } from "@nodegrad/layers";
import { loadPretrained, registerArchitecture, savePretrained } from "@nodegrad/models";
import { manualSeed, ones, rand, saveSafetensors, tensor, zeros } from "@nodegrad/tensor";
import { describe, expect, test } from "vitest";
import { expectClose, expectError, expectRejection } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import { expectOutputs, inputsOf, loadTiny, weightsOf, writeModel } from "./tiny.js";

const mapped = (tensors, change) => Object.fromEntries(Object.entries(tensors).map(([key, x]) => change(key, x)));
const ids = (rows) => tensor(rows, { dtype: "int64" });

async function writeShards(name) {
  const [folder, entries] = [await writeModel(name, { tensors: null }), Object.entries(weightsOf(name))];
  const fileOf = (index) => `model-0000${1 + (index % 2)}-of-00002.safetensors`;
  for (const shard of [0, 1])
    await saveSafetensors(join(folder, fileOf(shard)), new Map(entries.filter((_, at) => at % 2 === shard)));
  const weight_map = Object.fromEntries(entries.map(([key], index) => [key, fileOf(index)]));
  writeFileSync(join(folder, "model.safetensors.index.json"), JSON.stringify({ weight_map }));
  return folder;
}

describe("checkpoints as they come", () => {
  test("in shards", async () =>
    expectOutputs(await loadPretrained(await writeShards("llama, causal")), "llama, causal"));

  test.each(["float16", "bfloat16", "float64"])("in %s", async (dtype) => {
    const tensors = mapped(weightsOf("qwen2, causal"), (key, x) => [key, x.cast(dtype)]);
    const model = await loadPretrained(await writeModel("qwen2, causal", { tensors }));
    for (const [path, x] of model.parameters())
      expect([x.dtype, x.toArray()]).toEqual(["float32", tensors[path].toArray()]);
  });

  test("with gamma and beta, buffers, both sides of a tie and a second head", async () => {
    const older = mapped(weightsOf("bert, masked"), (key, x) => [
      key.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"),
      x,
    ]);
    const tensors = {
      ...older,
      "bert.embeddings.position_ids": ids([[0, 1]]),
      "cls.predictions.decoder.weight": older["bert.embeddings.word_embeddings.weight"],
      "cls.seq_relationship.weight": zeros([2, 12]),
    };
    const model = await loadPretrained(
      await writeModel("bert, masked", { tensors, config: { architectures: ["BertForPreTraining"] } }),
    );
    expectOutputs(model, "bert, masked");
    expect(model.parameters().has("cls.predictions.decoder.weight")).toBe(false);
  });

  test("without the prefix, and with other spellings in a config that has a byte order mark", async () => {
    const tensors = {
      ...mapped(weightsOf("gpt2, causal"), (key, x) => [key.replace("transformer.", ""), x]),
      "h.0.attn.bias": ones([1]),
    };
    const folder = await writeModel("gpt2, causal", { tensors, config: { n_embd: undefined, hidden_size: 12 } });
    writeFileSync(join(folder, "config.json"), `\ufeff${readFileSync(join(folder, "config.json"))}`);
    expectOutputs(await loadPretrained(folder), "gpt2, causal");
  });

  test("of Flan-T5, as newer versions of transformers describe it", async () => {
    const config = { tie_word_embeddings: true, scale_decoder_outputs: false };
    expectOutputs(await loadPretrained(await writeModel("t5, Flan", { config })), "t5, Flan");
  });

  test("draw no random numbers", async () => {
    const folder = await writeModel("vit, images");
    manualSeed(1);
    const expected = rand([3]).toArray();
    manualSeed(1);
    await loadPretrained(folder);
    expect(rand([3]).toArray()).toEqual(expected);
  });
});

describe("a folder that is not whole", () => {
  const SHARD = "model-00002-of-00002.safetensors";
  test.each([
    ["lacks a shard", (folder) => rmSync(join(folder, SHARD)), "BAD_FILE", /lacks model-00002-of-00002/],
    [
      "has one cut off",
      (folder) => truncateSync(join(folder, SHARD), 3000),
      "BAD_FILE",
      /00002.safetensors is cut off/,
    ],
    ["lacks its config", (folder) => rmSync(join(folder, "config.json")), "BAD_FILE", /has no config.json/],
    [
      "has half a config",
      (folder) => truncateSync(join(folder, "config.json"), 30),
      "BAD_FILE",
      /config.json: cannot be read/,
    ],
    [
      "names a shard elsewhere",
      (folder) =>
        writeFileSync(join(folder, "model.safetensors.index.json"), '{"weight_map":{"a":"../b.safetensors"}}'),
      "BAD_FILE",
      /files beside it/,
    ],
    [
      "has only a pickle",
      (folder) => [
        rmSync(join(folder, "model.safetensors.index.json")),
        writeFileSync(join(folder, "pytorch_model.bin"), ""),
      ],
      "UNSUPPORTED",
      /only a Python pickle/,
    ],
  ])("%s", async (_, damage, code, message) => {
    const folder = await writeShards("llama, causal");
    damage(folder);
    await expectRejection(loadPretrained(folder), code, message);
  });
});

test.each([
  [
    "llama",
    { model_type: "mamba" },
    "UNSUPPORTED",
    /"mamba" is unknown.*bert, distilbert.*convnext.*registerArchitecture/,
  ],
  [
    "llama",
    { intermediate_size: 11 },
    "STATE_MISMATCH",
    /gate_proj.weight" is float32 \[10, 16\] and should be float32 \[11, 16\]/,
  ],
  ["llama", { num_hidden_layers: 2 }, "STATE_MISMATCH", /"layers.1.input_layernorm.weight" is missing/],
  ["llama", { mlp_bias: false }, "STATE_MISMATCH", /proj.bias" is not in the model/],
  ["llama", { num_hidden_layers: 1e9 }, "BAD_FILE", /num_hidden_layers must be/],
  ["llama", { num_key_value_heads: 3 }, "BAD_FILE", /num_key_value_heads must be a divisor of 4/],
  ["llama", { rms_norm_eps: "small" }, "BAD_FILE", /rms_norm_eps must be/],
  ["llama", { rope_scaling: { rope_type: "spiral" } }, "UNSUPPORTED", /rope_scaling.rope_type "spiral"/],
  ["llama", { rope_parameters: { rope_type: "llama3", factor: 2 } }, "BAD_FILE", /rope_parameters.low_freq_factor/],
  ["llama", { partial_rotary_factor: 0.5 }, "UNSUPPORTED", /partial_rotary_factor/],
  ["llama", { hidden_act: "xielu" }, "UNSUPPORTED", /hidden_act "xielu"/],
  ["llama", { quantization_config: { bits: 4 } }, "UNSUPPORTED", /quantization_config/],
  ["llama, causal", { tie_word_embeddings: false }, "STATE_MISMATCH", /"lm_head.weight" is missing/],
  ["gemma3, causal", { attn_logit_softcapping: 50 }, "UNSUPPORTED", /attn_logit_softcapping/],
  ["qwen2, causal", { layer_types: ["full_attention", "chunked_attention"] }, "UNSUPPORTED", /layer_types/],
  ["bert", { position_embedding_type: "relative_key" }, "UNSUPPORTED", /position_embedding_type "relative_key"/],
  ["bert", { add_cross_attention: true }, "UNSUPPORTED", /add_cross_attention/],
  ["bert", { pruned_heads: { 0: [1] } }, "UNSUPPORTED", /pruned_heads/],
  ["bert", { architectures: ["BertForQuestionAnswering"] }, "UNSUPPORTED", /architectures.*set task/],
])("%s with %j is refused by name", async (name, config, code, message) => {
  await expectRejection(loadPretrained(await writeModel(name, { config })), code, message);
});

describe("a head", () => {
  const weight = (model, path = "classifier.weight") => model.parameters().get(path).toArray();

  test("is kept for the same labels, and new for others", async () => {
    const stored = weightsOf("distilbert, texts");
    const [same, other] = [
      await loadTiny("distilbert, texts", { labels: ["a", "b", "c"] }),
      await loadTiny("distilbert, texts", { labels: ["c", "b", "a"] }),
    ];
    expect(weight(same)).toEqual(stored["classifier.weight"].toArray());
    expect(weight(other)).not.toEqual(weight(same));
    expect([weight(other, "pre_classifier.weight"), weight(other, "classifier.bias")]).toEqual([
      stored["pre_classifier.weight"].toArray(),
      [0, 0, 0],
    ]);
  });

  test("for tokens is not taken for one for texts", async () => {
    const [model, folder] = [
      await loadTiny("bert, tokens", { task: "text-classification", labels: ["a", "b", "c"] }),
      temporaryFolder(),
    ];
    expect(weight(model)).not.toEqual(weightsOf("bert, tokens")["classifier.weight"].toArray());
    await savePretrained(folder, model);
    const again = await loadPretrained(folder);
    expect([again.task, again.labels, weight(again)]).toEqual(["text-classification", ["a", "b", "c"], weight(model)]);
  });

  test("can be left out", async () => {
    const model = await loadTiny("t5, Flan", { task: "feature-extraction" });
    expect(model.forward({ input_ids: ids([[3, 4]]), decoder_input_ids: ids([[0]]) }).last_hidden_state.shape).toEqual([
      1, 1, 12,
    ]);
  });

  test.each([
    [{ task: "image-classification", labels: 2 }, /task must be one of fill-mask/],
    [{ task: "text-classification" }, /labels must be/],
    [{ task: "fill-mask", labels: 2 }, /has no labels/],
    [{ labels: ["a", "a"] }, /different names/],
    [{ task: "fill-mask" }, /cls.predictions.bias" is missing/],
  ])("%j is refused", async (options, message) => {
    await expect(loadTiny("bert", options)).rejects.toThrow(message);
  });
});

describe("forward", () => {
  test.each(["gpt2, causal", "llama, causal", "qwen3, causal"])(
    "of %s gives a row that is padded on the left what it gives alone",
    async (name) => {
      const model = await loadTiny(name);
      const { logits } = model.forward({
        input_ids: ids([[1, 1, 5, 6, 7, 8, 9]]),
        attention_mask: ids([[0, 0, 1, 1, 1, 1, 1]]),
      });
      expectClose(logits.narrow(1, 2, 5), model.forward(ids([[5, 6, 7, 8, 9]])).logits);
    },
  );

  test("counts a label that is also the padding's id", async () => {
    const [model, input_ids] = [await loadTiny("llama, causal"), ids([[5, 3, 3]])];
    const { loss, logits } = model.forward({ input_ids, labels: ids([[-100, 3, -100]]) });
    expect(loss.item()).toBeCloseTo(-logits.logSoftmax().toArray()[0][0][3], 5);
  });

  test("takes two tokens fewer than RoBERTa has positions, at any call", async () => {
    const model = await loadTiny("roberta");
    const run = (length) => model.forward(ids([Array(length).fill(5)])).last_hidden_state.shape[1];
    expect([3, 5, 12].map(run)).toEqual([3, 5, 12]);
    expectError(() => run(13), "TOO_LARGE", /13 tokens.*positions for 12/);
  });

  test.each([
    [{ attentionMask: ids([[1, 1]]) }, "INVALID_ARGUMENT", /unknown input "attentionMask".*attention_mask/],
    [{ attention_mask: ids([[1]]) }, "SHAPE_MISMATCH", /attention_mask is int64 \[1, 1\]/],
    [{ input_ids: ids([3, 4]) }, "SHAPE_MISMATCH", /\[batch, sequence\]/],
    [{ input_ids: tensor([[3, 4]]) }, "DTYPE_MISMATCH", /integers/],
    [{ input_ids: ids([[3, 23]]) }, "INDEX_OUT_OF_RANGE", /23/],
    [{ labels: ids([[3]]) }, "SHAPE_MISMATCH", /one for each token/],
  ])("refuses input %#", async (inputs, code, message) => {
    const model = await loadTiny("llama, causal");
    expectError(() => model.forward({ input_ids: ids([[3, 4]]), ...inputs }), code, message);
  });

  test("drops only in training mode, and a clone is independent", async () => {
    const model = await loadTiny("bert, texts");
    const copy = model.clone().train();
    expect(copy.forward(inputsOf("bert, texts")).loss.item()).not.toBe(
      copy.forward(inputsOf("bert, texts")).loss.item(),
    );
    for (const x of copy.parameters().values()) x.assign(0);
    expectOutputs(model, "bert, texts");
  });

  test("refuses to train Whisper without the augmentation that its config asks for", async () => {
    const model = await loadPretrained(await writeModel("whisper", { config: { apply_spec_augment: true } }));
    expectOutputs(model, "whisper");
    expectError(() => model.train().forward(inputsOf("whisper")), "UNSUPPORTED", /apply_spec_augment/);
  });
});

test("savePretrained takes the tokenizer along, and spares the folder that the model came from", async () => {
  const [from, folder] = [await writeModel("gpt2, causal"), temporaryFolder()];
  writeFileSync(join(from, "chat_template.jinja"), "{{ messages }}");
  const model = await loadPretrained(from);
  await expectRejection(savePretrained(from, model), "INVALID_ARGUMENT", /overwriteSource/);
  await savePretrained(from, model, { overwriteSource: true });
  await savePretrained(folder, await loadPretrained(from));
  expect(readFileSync(join(folder, "chat_template.jinja"), "utf8")).toBe("{{ messages }}");
});

test("an architecture can be registered, or given a second name", async () => {
  class Bag extends Module {
    constructor(config) {
      super();
      this.table = new Embedding(config.size("vocab_size"), 1);
    }
    forward({ input_ids }) {
      return { last_hidden_state: this.table.forward(input_ids) };
    }
  }
  const heads = {
    "token-classification": (_, __, labels) => ({ layers: { out: new Linear(1, labels, { bias: false }) } }),
  };
  registerArchitecture("bag", { name: "Bag", prefix: "bag", base: (config) => new Bag(config), heads });
  const config = { model_type: "bag", architectures: ["BagForTokenClassification"], vocab_size: 2 };
  const tensors = { "bag.table.weight": tensor([[1], [2]]), "out.weight": tensor([[3], [5]]) };
  expect(
    (await loadPretrained(await writeModel("bert", { config, tensors }))).forward(ids([[1]])).logits.toArray(),
  ).toEqual([[[6, 10]]]);

  registerArchitecture("camembert", "roberta");
  expectOutputs(await loadPretrained(await writeModel("roberta", { config: { model_type: "camembert" } })), "roberta");
});

test("savePretrained keeps the decimal points that transformers demands", async () => {
  const [from, folder] = [await writeModel("gemma3, causal"), temporaryFolder()];
  const path = join(from, "config.json");
  writeFileSync(path, readFileSync(path, "utf8").replace('softcapping":2', 'softcapping": 2.0'));
  await savePretrained(folder, await loadPretrained(from));
  expect(readFileSync(join(folder, "config.json"), "utf8")).toMatch(/"vocab_size": 23,.*softcapping": 2\.0,/s);
});

test("a number of labels that the checkpoint has keeps its head", async () => {
  const { labels } = await loadTiny("distilbert, texts");
  expectOutputs(await loadTiny("distilbert, texts", { labels: labels.length }), "distilbert, texts");
});

test("Mistral, registered as Llama, keeps its window and its class", async () => {
  registerArchitecture("mistral", "llama");
  const config = { model_type: "mistral", architectures: ["MistralForCausalLM"], sliding_window: 1 };
  const [model, folder] = [await loadPretrained(await writeModel("llama, causal", { config })), temporaryFolder()];
  const { logits } = model.forward(
    ids([
      [3, 9],
      [4, 9],
    ]),
  );
  expectClose(logits.select(0, 0).select(0, 1), logits.select(0, 1).select(0, 1));
  await savePretrained(folder, model);
  expect((await loadPretrained(folder)).config.architectures).toEqual(config.architectures);
});

test("savePretrained keeps a sentence-transformers model's modules", async () => {
  const [from, folder] = [await writeModel("bert"), temporaryFolder()];
  writeFileSync(join(from, "modules.json"), JSON.stringify([{ type: "Pooling", path: "1_Pooling" }]));
  await writeModel("bert", { folder: join(from, "1_Pooling"), tensors: null });
  await savePretrained(folder, await loadPretrained(from));
  for (const name of ["modules.json", "1_Pooling/config.json"])
    expect(readFileSync(join(folder, name))).toEqual(readFileSync(join(from, name)));
});
