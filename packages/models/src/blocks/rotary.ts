// A config's rotary embedding. Older files have `rope_theta` and `rope_scaling`. Newer ones have `rope_parameters`,
// perhaps with an entry for each type of layer.
import { NodegradError } from "@nodegrad/base/internal";
import { RotaryEmbedding, type RotaryScaling } from "@nodegrad/layers";
import type { Config } from "../definition/config.js";
import { repeated } from "./block.js";

const LAYER_TYPES = ["full_attention", "sliding_attention"] as const;
export type LayerType = (typeof LAYER_TYPES)[number];

/** As the config lists them, or else by the older rule. */
export function layerTypesIn(config: Config, isSliding: (layer: number) => boolean): LayerType[] {
  const count = config.depth("num_hidden_layers");
  const types = config.get("layer_types") ?? repeated(count, (layer) => LAYER_TYPES[Number(isSliding(layer))]);
  if (Array.isArray(types) && types.length === count && types.every((type) => LAYER_TYPES.includes(type))) return types;
  throw config.refusal("layer_types", `It needs ${LAYER_TYPES.join(" or ")} for each of the ${count} layers.`);
}

/** `base` is the older field's value for this type of layer, and `isScaled` whether `rope_scaling` is meant for it. */
export function rotaryIn(
  config: Config,
  features: number,
  type: LayerType,
  base: number,
  isScaled = true,
): RotaryEmbedding {
  const all = config.within("rope_parameters");
  const isByLayer = LAYER_TYPES.some((each) => each in all.stated);
  const own = isByLayer ? all.within(type) : all;
  const rope =
    isScaled && config.has("rope_scaling") ? config.within("rope_scaling", isByLayer ? own.stated : {}) : own;
  for (const holder of [config, rope]) holder.require({ partial_rotary_factor: 1 });
  const options = { base: rope.number("rope_theta", base), scaling: scalingIn(rope, config) };
  try {
    return new RotaryEmbedding(features, options);
  } catch (cause) {
    throw new NodegradError("BAD_FILE", config.file, `its rope settings do not fit. ${(cause as Error).message}`, {
      cause,
    });
  }
}

function scalingIn(rope: Config, config: Config): RotaryScaling | undefined {
  const spelling = "type" in rope.stated && !("rope_type" in rope.stated) ? "type" : "rope_type";
  const type = rope.choice(spelling, ["default", "linear", "dynamic", "llama3", "yarn", "longrope"], "default");
  if (type === "default") return undefined;
  if (type === "linear") return { type, factor: rope.number("factor") };
  const [longest, original] = [config.size("max_position_embeddings"), "original_max_position_embeddings"];
  if (type === "dynamic") return { type, factor: rope.number("factor"), originalLength: longest };
  const originalLength = config.size(original, rope.size(original, longest));
  if (type === "llama3") {
    const [factor, low, high] = ["factor", "low_freq_factor", "high_freq_factor"].map((name) => rope.number(name));
    return { type, factor, originalLength, lowFrequencyFactor: low, highFrequencyFactor: high };
  }
  const factor = rope.number("factor", longest / originalLength);
  const optional = (name: string): number | undefined => rope.number(name, 0) || undefined;
  const stretch = { factor, originalLength, attentionFactor: optional("attention_factor") };
  if (type === "longrope") {
    const [shortFactors, longFactors] = ["short_factor", "long_factor"].map((name) => rope.get(name) as number[]);
    return { type, ...stretch, shortFactors, longFactors };
  }
  const [own, all] = [optional("mscale"), optional("mscale_all_dim")];
  const magnitude = (scale: number): number => 1 + 0.1 * scale * Math.log(Math.max(factor, 1));
  return {
    type,
    ...stretch,
    attentionFactor: stretch.attentionFactor ?? (own && all && magnitude(own) / magnitude(all)),
    betaFast: optional("beta_fast"),
    betaSlow: optional("beta_slow"),
    truncate: rope.flag("truncate", true),
  };
}
