import { invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";
import { BERT, ROBERTA, XLM_ROBERTA } from "./architectures/bert.js";
import { CONVNEXT } from "./architectures/convnext.js";
import { DISTILBERT } from "./architectures/distilbert.js";
import { GEMMA_3 } from "./architectures/gemma3.js";
import { GPT_2 } from "./architectures/gpt2.js";
import { LLAMA, QWEN_2, QWEN_3 } from "./architectures/llama.js";
import { MODERNBERT } from "./architectures/modernbert.js";
import { MPNET } from "./architectures/mpnet.js";
import { RESNET } from "./architectures/resnet.js";
import { T_5 } from "./architectures/t5.js";
import { DINOV_2, VIT } from "./architectures/vit.js";
import { WHISPER } from "./architectures/whisper.js";
import type { Architecture, BaseModel } from "./definition/architecture.js";

const BUILT_IN = {
  bert: BERT,
  distilbert: DISTILBERT,
  roberta: ROBERTA,
  "xlm-roberta": XLM_ROBERTA,
  mpnet: MPNET,
  modernbert: MODERNBERT,
  gpt2: GPT_2,
  llama: LLAMA,
  qwen2: QWEN_2,
  qwen3: QWEN_3,
  gemma3_text: GEMMA_3,
  t5: T_5,
  whisper: WHISPER,
  vit: VIT,
  dinov2: DINOV_2,
  resnet: RESNET,
  convnext: CONVNEXT,
};

/** A head is only ever given the base model of its own row. */
const architectures = new Map(Object.entries(BUILT_IN) as [string, unknown][]) as Map<string, Architecture>;

/**
 * Has `loadPretrained` and the recipes of this process take a `model_type`. Given the name of a known type, it takes
 * that one's architecture.
 *
 * @example registerArchitecture("camembert", "roberta");
 */
export function registerArchitecture<Base extends BaseModel>(
  modelType: string,
  architecture: Architecture<Base> | string,
): void {
  const where = "registerArchitecture";
  if (typeof modelType !== "string" || modelType === "")
    throw invalidArgument(where, "the type", "a model_type", modelType);
  const row: unknown = typeof architecture === "string" ? architectureOf(where, architecture) : architecture;
  if (
    !isRecord(row) ||
    typeof row.base !== "function" ||
    typeof row.name !== "string" ||
    typeof row.prefix !== "string"
  )
    throw invalidArgument(where, "the architecture", "an object with name, prefix and base", architecture);
  architectures.set(modelType, row as unknown as Architecture);
}

export function isBuiltIn(modelType: unknown): boolean {
  return Object.hasOwn(BUILT_IN, String(modelType));
}

export function isKnownType(modelType: unknown): boolean {
  return architectures.has(modelType as string);
}

export function architectureOf(where: string, modelType: unknown): Architecture {
  const found = architectures.get(modelType as string);
  if (found) return found;
  const problem =
    typeof modelType === "string" ? `the model_type ${JSON.stringify(modelType)} is unknown` : "it names no model_type";
  const advice = "Name an ONNX export of the model, or add its type with registerArchitecture.";
  throw new NodegradError(
    "UNSUPPORTED",
    where,
    `${problem}. nodegrad knows ${[...architectures.keys()].join(", ")}. ${advice}`,
  );
}
