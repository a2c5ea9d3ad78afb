import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { invalidArgument } from "@nodegrad/base/internal";
import { loadOnnx, type OnnxModule } from "@nodegrad/onnx";
import { NodegradError } from "@nodegrad/tensor";
import type { Batch } from "../run/batches.js";
import type { Context } from "../run/job.js";
import { counted, option, quoted, quotedList } from "../run/words.js";
import { defaultCut } from "./cuts.js";
import type { Source } from "./source.js";

export interface BackboneOptions {
  /** The model's tensor to take as features. Default: what its last linear layer reads, or else its output. */
  readonly cut?: string;
}

/** transformers.js looks for this output. */
export const STATES = "last_hidden_state";

export function checkBackboneOptions(where: string, from: unknown, { cut = STATES }: BackboneOptions): void {
  if (!(from instanceof URL) && (typeof from !== "string" || from === ""))
    throw invalidArgument(where, "from", "an ONNX file, its folder, or its name on Hugging Face", from);
  if (typeof cut !== "string") throw invalidArgument(where, "cut", "a tensor's name", cut);
}

/** The pretrained model with its features as the output, and a hash that changes with them. It keeps an output `kept`. */
export async function loadBackbone(
  { model: file }: Source,
  options: BackboneOptions,
  { device, say }: Context,
  kept?: string,
): Promise<{ backbone: OnnxModule; hash: string }> {
  const backbone = await loadOnnx(file, { updateBatchNorm: true, device });
  const cut = options.cut ?? defaultCut(backbone);
  if (!backbone.nodes.some(({ outputs }) => outputs.includes(cut))) {
    const problem = `no node makes a tensor ${quoted(cut)}. Set ${option("cut")} to one that \`nodegrad inspect\` lists.`;
    throw new NodegradError("INVALID_ARGUMENT", file, problem);
  }
  const fixed = backbone.inputs.find(({ shape }) => typeof shape?.[0] === "number");
  if (fixed) {
    const problem = `its input ${quoted(fixed.name)} takes only batches of ${fixed.shape?.[0]}. Export it with a dynamic batch axis.`;
    throw new NodegradError("UNSUPPORTED", file, problem);
  }
  const others = backbone.outputs.flatMap(({ name }) => (name === kept ? [name] : []));
  say(`Taking ${quoted(others[0] ?? cut)} of ${file} as the features.`);
  const hash = createHash("sha256").update(cut);
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  const outputs = { [STATES]: cut, ...Object.fromEntries(others.map((name) => [name, name])) };
  return { backbone: backbone.setOutputs(outputs), hash: hash.digest("hex") };
}

export function checkTrainable({ model }: Source, backbone: OnnxModule, example: Batch, cure: string): void {
  const nodes = backbone.untrainableNodes(example);
  if (nodes.length === 0 && backbone.parameters().size > 0) return;
  const types = quotedList([...new Set(nodes.map(({ type }) => type))], 5);
  const cause =
    nodes.length > 0 ? `no gradient crosses ${counted(nodes.length, "node")} (${types})` : "it has no weights to train";
  throw new NodegradError("NOT_DIFFERENTIABLE", model, `${cause}, as in a quantized model. ${cure}`);
}
