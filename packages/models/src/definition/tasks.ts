// What a model is for: which of transformers' classes has the head, and what its loss is.
import { isFloat } from "@nodegrad/graph/internal";
import { binaryCrossEntropyWithLogits, crossEntropy, mseLoss } from "@nodegrad/layers";
import type { Tensor } from "@nodegrad/tensor";
import type { Config } from "./config.js";

interface TaskRow {
  /** How the names of its classes end. The first is the one that is written. */
  readonly endings: readonly string[];
  readonly hasLabels?: boolean;
  /** As in PEFT's `task_type`. */
  readonly peft?: string;
  /** Default: cross-entropy at each token. */
  loss?(logits: Tensor, labels: Tensor, config: Config): Tensor;
}

export const IGNORED_LABEL = -100;

const PROBLEMS = ["regression", "single_label_classification", "multi_label_classification"] as const;

function ofSamples(logits: Tensor, labels: Tensor, config: Config): Tensor {
  const isScore = logits.shape[1] === 1;
  const problem = config.choice("problem_type", PROBLEMS, PROBLEMS[isScore ? 0 : isFloat(labels.dtype) ? 2 : 1]);
  if (problem === "single_label_classification") return crossEntropy(logits, labels.flatten());
  const targets = (isScore ? labels.reshape([-1, 1]) : labels).cast(logits.dtype);
  return problem === "regression" ? mseLoss(logits, targets) : binaryCrossEntropyWithLogits(logits, targets);
}

const ROWS = {
  "fill-mask": { endings: ["ForMaskedLM", "ForPreTraining"] },
  "text2text-generation": {
    endings: ["ForConditionalGeneration", "WithLMHeadModel"],
    peft: "SEQ_2_SEQ_LM",
  },
  "automatic-speech-recognition": { endings: ["ForConditionalGeneration"] },
  "text-generation": { endings: ["ForCausalLM", "LMHeadModel"], peft: "CAUSAL_LM" },
  "text-classification": { endings: ["ForSequenceClassification"], hasLabels: true, peft: "SEQ_CLS", loss: ofSamples },
  "token-classification": { endings: ["ForTokenClassification"], hasLabels: true, peft: "TOKEN_CLS" },
  "image-classification": { endings: ["ForImageClassification"], hasLabels: true, loss: ofSamples },
  "feature-extraction": { endings: ["Model"] },
} satisfies Record<string, TaskRow>;

/** The names are those of transformers' pipelines. "feature-extraction" is the base model. */
export type Task = keyof typeof ROWS;

export const TASKS: Readonly<Record<Task, TaskRow>> = ROWS;
export const BASE = "feature-extraction";

/** Which of these tasks a class of transformers has. */
export function taskOfClass(className: string, among: readonly Task[]): Task | undefined {
  const found = (Object.keys(TASKS) as Task[]).filter((task) =>
    TASKS[task].endings.some((end) => className.endsWith(end)),
  );
  return found.find((task) => among.includes(task) && (task !== BASE || !className.endsWith("HeadModel")));
}
