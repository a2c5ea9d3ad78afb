// A language model as the folder that transformers.js generates from, where keys and values go in and out as tensors.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeJson } from "@nodegrad/base/internal";
import { addDims } from "@nodegrad/graph/internal";
import { type AttentionOptions, scaledDotProductAttention } from "@nodegrad/layers";
import { saveOnnx } from "@nodegrad/onnx";
import { arange, concat, ones, type Tensor, zeros } from "@nodegrad/tensor";
import type { Tensors } from "../definition/architecture.js";
import { baseOf, definitionOf, logitsOf } from "../definition/definition.js";
import type { PretrainedModel } from "../definition/model.js";
import { CONFIG, GENERATION_CONFIG, TOKENIZER, TOKENIZER_CONFIG } from "../files/names.js";
import { promptPass } from "../generation/passes.js";
import { endTokensIn } from "../generation/stops.js";
import { merged, readTokenizerFiles } from "../tokenizer/files.js";

const [NEW, PAST] = [2, 3];
const SIDES = ["key", "value"];

/** `prefix` tells a decoder's own cache from an encoder's. */
function withCache(model: PretrainedModel, given: Tensors, prefix: string): Tensors {
  const { input_ids, attention_mask, encoder_hidden_states, encoder_attention_mask } = given;
  const [past, count, { device }] = [given[`past_key_values.0.${prefix}key`].dim(2), input_ids.dim(1), input_ids];
  const [keys, news] = [addDims(past, count), count].map((size) => arange(size, { device }));
  const queries = news.add(past);
  const offsets = keys.sub(queries.unsqueeze(1));
  // The mask's length is an axis of its own to the tracer, which cannot know that it is the sum of the other two.
  const mask = attention_mask?.indexSelect(1, keys.minimum(addDims(attention_mask.dim(1), -1)));
  const presents: Record<string, Tensor> = {};
  let layer = 0;
  const attend = (query: Tensor, key: Tensor, value: Tensor, options: AttentionOptions): Tensor => {
    if (!options.causal) return scaledDotProductAttention(query, key, value, options);
    const [allKeys, allValues] = [key, value].map((fresh, side) => {
      const name = `${layer}.${prefix}${SIDES[side]}`;
      presents[`present.${name}`] = concat([given[`past_key_values.${name}`], fresh], 2);
      return presents[`present.${name}`];
    });
    layer++;
    const { window, scale, scoreBias } = options;
    const mayAttend = window ? offsets.lessEqual(0).logicalAnd(offsets.greater(-window)) : offsets.lessEqual(0);
    return scaledDotProductAttention(query, allKeys, allValues, {
      mayAttend,
      keyIsPadding: mask?.equal(0),
      scale,
      scoreBias,
    });
  };
  const inputs: Tensors = mask
    ? { input_ids, position_ids: mask.cumsum(1).indexSelect(1, queries).sub(1).maximum(0) }
    : { decoder_input_ids: input_ids, encoder_outputs: encoder_hidden_states, attention_mask: encoder_attention_mask };
  const states = baseOf(model).forward(inputs, { cache: { attend, offsets } }).last_hidden_state;
  return { logits: logitsOf(model, states), ...presents };
}

type Port = readonly [example: Tensor, axes: Record<number, string>];

/** Gives the names of the files that it wrote. */
async function saveGraphs(folder: string, model: PretrainedModel): Promise<string[]> {
  const { task, config } = definitionOf(model);
  const ids = (length: number, axis: string): Port => [ones([1, length], { dtype: "int64" }), { 1: axis }];
  const save = async (
    name: string,
    ports: Record<string, Port>,
    forward: (inputs: Tensors) => Tensors,
  ): Promise<string> => {
    const entries = Object.entries(ports);
    await saveOnnx(join(folder, "onnx", name), model, {
      inputs: Object.fromEntries(entries.map(([port, [example]]) => [port, example])),
      dynamicAxes: Object.fromEntries(entries.map(([port, [, axes]]) => [port, { 0: "batch_size", ...axes }])),
      forward,
    });
    return name;
  };
  const [input_ids, hasEncoder] = [ids(NEW, "sequence_length"), task === "text2text-generation"];
  const prefix = hasEncoder ? "decoder." : "";
  const { entries } = promptPass(model, 1).run({ input_ids: input_ids[0], decoder_input_ids: input_ids[0] });
  const pasts = entries.flatMap(({ shape: [, , , groups, size] }, layer) =>
    SIDES.map((side) => [
      `past_key_values.${layer}.${prefix}${side}`,
      [zeros([1, groups, PAST, size]), { 2: "past_sequence_length" }],
    ]),
  );
  const decode = (name: string, others: Record<string, Port>): Promise<string> =>
    save(name, { input_ids, ...others, ...Object.fromEntries(pasts) }, (given) => withCache(model, given, prefix));
  if (!hasEncoder) return [await decode("model.onnx", { attention_mask: ids(PAST + NEW, "total_sequence_length") })];
  const source = ids(PAST + 1, "encoder_sequence_length");
  const encode = (given: Tensors): Tensors => ({
    last_hidden_state: baseOf(model).forward({ ...given, decoder_input_ids: given.input_ids })
      .encoder_last_hidden_state,
  });
  const states: Port = [zeros([1, PAST + 1, config.size("d_model")]), source[1]];
  return [
    await save("encoder_model.onnx", { input_ids: source, attention_mask: source }, encode),
    await decode("decoder_model_merged.onnx", { encoder_attention_mask: source, encoder_hidden_states: states }),
  ];
}

/** With any adapters merged. transformers.js reads the chat template only from the tokenizer's config. */
export async function saveCachedOnnx(where: string, folder: string, model: PretrainedModel): Promise<void> {
  const { config, origin } = definitionOf(model);
  const tokenizer = merged(await readTokenizerFiles(origin.folder), false);
  const large = (await saveGraphs(folder, model)).filter((name) => existsSync(join(folder, "onnx", `${name}_data`)));
  const files = {
    [CONFIG]: {
      ...config.stated,
      "transformers.js_config": {
        dtype: "fp32",
        use_external_data_format: Object.fromEntries(large.map((name) => [name, 1])),
      },
    },
    [GENERATION_CONFIG]: { eos_token_id: await endTokensIn(origin.folder) },
    [TOKENIZER]: tokenizer.definition,
    [TOKENIZER_CONFIG]: tokenizer.config,
  };
  for (const [name, value] of Object.entries(files)) await writeJson(where, join(folder, name), value);
}
