import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { randn, saveSafetensors, type Tensor } from "nodegrad";

const [WIDTH, INNER, KEYS, LAYERS, TOKENS] = [1536, 8960, 256, 28, 151_936];

/** Qwen2.5-1.5B's shapes, in bfloat16. Every layer has the same random weights, which are loaded as its own. */
export async function writeLargeModel(folder: string): Promise<void> {
  const random = (...shape: number[]): Tensor => randn(shape).mul(0.02).cast("bfloat16");
  const norm = randn([WIDTH]).mul(0.02).add(1).cast("bfloat16");
  const layer = {
    "input_layernorm.weight": norm,
    "post_attention_layernorm.weight": norm,
    ...Object.fromEntries(
      Object.entries({ q: WIDTH, k: KEYS, v: KEYS }).flatMap(([name, size]) => [
        [`self_attn.${name}_proj.weight`, random(size, WIDTH)],
        [`self_attn.${name}_proj.bias`, random(size)],
      ]),
    ),
    "self_attn.o_proj.weight": random(WIDTH, WIDTH),
    "mlp.gate_proj.weight": random(INNER, WIDTH),
    "mlp.up_proj.weight": random(INNER, WIDTH),
    "mlp.down_proj.weight": random(WIDTH, INNER),
  };
  const layers = Array.from({ length: LAYERS }, (_, at) =>
    Object.entries(layer).map(([name, x]) => [`model.layers.${at}.${name}`, x]),
  );
  const tensors = {
    "model.embed_tokens.weight": random(TOKENS, WIDTH),
    "model.norm.weight": norm,
    ...Object.fromEntries(layers.flat()),
  };
  await saveSafetensors(join(folder, "model.safetensors"), tensors);
  const sizes = { hidden_size: WIDTH, intermediate_size: INNER, num_hidden_layers: LAYERS, vocab_size: TOKENS };
  const config = {
    model_type: "qwen2",
    architectures: ["Qwen2ForCausalLM"],
    num_attention_heads: 12,
    num_key_value_heads: 2,
    tie_word_embeddings: true,
  };
  writeFileSync(join(folder, "config.json"), JSON.stringify({ ...config, ...sizes }));
}
