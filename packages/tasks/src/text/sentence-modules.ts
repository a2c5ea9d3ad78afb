// The steps that a sentence-transformers folder lists in modules.json, after its encoder.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { NodegradError } from "@nodegrad/base/internal";
import { GELU, Identity, Linear, Module, normalize, ReLU, Sequential, Sigmoid, SiLU, Tanh } from "@nodegrad/layers";
import { CONFIG, type Json, MODULES, modulesIn, objectIn, WEIGHTS } from "@nodegrad/models/internal";
import { loadSafetensors, type Tensor } from "@nodegrad/tensor";
import type { Source } from "../backbone/source.js";
import { option, quoted } from "../run/words.js";
import { isPooling, type Pooling } from "./pooling.js";

export interface SentenceModules {
  readonly isListed: boolean;
  readonly pooling?: Pooling | readonly Pooling[];
  readonly includePrompt?: boolean;
  /** Those that are neither the encoder, its pooling nor a last scaling to length 1. */
  readonly later: readonly { readonly type: string; readonly path: string }[];
}

/** The older spelling, in the order in which the vectors are joined. */
const FLAGS: Record<string, Pooling> = {
  pooling_mode_cls_token: "cls",
  pooling_mode_max_tokens: "max",
  pooling_mode_mean_tokens: "mean",
  pooling_mode_mean_sqrt_len_tokens: "mean_sqrt_len_tokens",
  pooling_mode_weightedmean_tokens: "weightedmean",
  pooling_mode_lasttoken: "lasttoken",
};

const ACTIVATIONS = new Map(Object.entries({ Tanh, Identity, ReLU, GELU, Sigmoid, SiLU }));

class Normalize extends Module {
  forward(x: Tensor): Tensor {
    return normalize(x);
  }
}

/** The library's own classes have moved between its packages, and so go by their last name. */
function kindOf(type: string): string {
  return type.replace(/^sentence_transformers\.(\w+\.)*/, "");
}

function poolingIn(config: Json, file: string): Pooling | Pooling[] {
  const flagged = Object.keys(config).filter((key) => key.startsWith("pooling_mode_") && config[key]);
  const older = [...new Set([...Object.keys(FLAGS), ...flagged])].filter((key) => config[key]);
  const modes = [config.pooling_mode ?? older.map((key) => FLAGS[key] ?? key)].flat();
  if (modes.every(isPooling)) return modes.length > 1 ? modes : (modes[0] ?? "mean");
  const unknown = String(modes.find((mode) => !isPooling(mode)));
  throw new NodegradError("UNSUPPORTED", file, `nodegrad lacks the pooling ${quoted(unknown)}.`);
}

export async function sentenceModules(source: Source): Promise<SentenceModules> {
  const listed = await modulesIn(source.folder);
  const modules = listed.filter(({ type }) => !["Transformer", "Dropout"].includes(kindOf(type)));
  while (modules.length > 0 && kindOf(modules[modules.length - 1].type) === "Normalize") modules.pop();
  const own = modules.find(({ type }) => kindOf(type) === "Pooling");
  const name = join(own?.path ?? "1_Pooling", CONFIG);
  const [config, file] = [await objectIn(source.folder, name), join(source.folder, name)];
  if (own && !config)
    throw new NodegradError("BAD_FILE", file, `is missing, and ${MODULES} says that it has the pooling.`);
  return {
    isListed: listed.length > 0,
    pooling: config && poolingIn(config, file),
    includePrompt: config?.include_prompt === false ? false : undefined,
    later: modules.filter((module) => module !== own),
  };
}

async function dense(source: Source, path: string, width: number): Promise<[Linear, Tanh]> {
  const refusal = (problem: string) => new NodegradError("UNSUPPORTED", join(source.folder, path), problem);
  const [config, file] = [await objectIn(source.folder, join(path, CONFIG)), join(source.folder, path, WEIGHTS)];
  if (!config || !existsSync(file))
    throw refusal(`a Dense module needs ${CONFIG} and ${WEIGHTS}. Save the model again with sentence-transformers.`);
  const { activation_function = "torch.nn.Tanh", module_input_name: input, module_output_name: output } = config;
  const Activation = ACTIVATIONS.get(String(activation_function).replace(/^torch\.(\w+\.)*/, ""));
  if (!Activation) throw refusal(`nodegrad lacks the activation ${String(activation_function)}.`);
  if (config.use_residual) throw refusal("nodegrad cannot follow use_residual.");
  if ([input, output].some((name) => name && name !== "sentence_embedding"))
    throw refusal("nodegrad cannot follow a module_input_name or module_output_name other than sentence_embedding.");
  const { tensors } = await loadSafetensors(file, { device: "cpu" });
  const [weight, bias] = [tensors.get("linear.weight"), tensors.get("linear.bias")];
  if (weight?.shape[1] !== width) throw refusal(`has no linear.weight for the ${width} features that come before it.`);
  const state = { weight: weight.cast("float32"), ...(bias && { bias: bias.cast("float32") }) };
  return [new Linear(width, weight.shape[0], { bias: bias !== undefined }).loadState(state), new Activation()];
}

/** The later modules as layers, for pooled vectors of this width. */
export async function projectionOf(source: Source, { later }: SentenceModules, width: number): Promise<Sequential> {
  const layers: ConstructorParameters<typeof Sequential> = [];
  let features = width;
  for (const { type, path } of later) {
    if (kindOf(type) === "Normalize") layers.push(new Normalize());
    else if (kindOf(type) === "Dense") {
      const [linear, activation] = await dense(source, path, features);
      layers.push(linear, activation);
      features = linear.weight.shape[0];
    } else {
      const problem = `nodegrad cannot follow the module ${type}. To train without it, set ${option("cut")}.`;
      throw new NodegradError("UNSUPPORTED", join(source.folder, MODULES), problem);
    }
  }
  return new Sequential(...layers);
}
