import { NodegradError } from "@nodegrad/base/internal";
import { type Layer, Module } from "@nodegrad/layers";
import { contentsOf, HEADS, type Heads } from "@nodegrad/layers/internal";
import type { OnnxPort } from "@nodegrad/onnx";
import { EXAMPLES } from "@nodegrad/onnx/internal";
import type { Tensor } from "@nodegrad/tensor";
import { activeTrace, compileAs, deviceOf } from "@nodegrad/tensor/internal";
import type { Architecture, BaseModel, Head, Tensors } from "./architecture.js";
import type { Config, Json } from "./config.js";
import { checkInputs, examplesOf, namedInputs, type PretrainedInputs, TEXT_PORTS } from "./inputs.js";
import { TASKS, type Task } from "./tasks.js";

export interface Origin {
  /** The name or the path that was given. */
  readonly from: string;
  readonly folder: string;
}

/** All of a model but its layers. Being a class, it is shared by clones, and not searched for parameters. */
export class Definition {
  readonly architecture: Architecture;
  readonly config: Config;
  readonly task: Task;
  readonly labels: readonly string[] | undefined;
  readonly origin: Origin;
  /** The config's fields that are written with a decimal point. */
  floatFields: ReadonlySet<string> = new Set();
  /** The base model's field. */
  prefix = "";
  /** The head's fields that are applied in turn, and the last of those with parameters. */
  steps: readonly string[] = [];
  output: string | undefined;
  features: Head["features"];
  firstTokenOnly = false;
  /** The layers that the checkpoint lacked. */
  fresh: readonly string[] = [];

  constructor(given: Pick<Definition, "architecture" | "config" | "task" | "labels" | "origin">) {
    ({
      architecture: this.architecture,
      config: this.config,
      task: this.task,
      labels: this.labels,
      origin: this.origin,
    } = given);
  }
}

const compiled = new WeakMap<PretrainedModel, (inputs: Tensors) => Tensors>();

export let definitionOf: (model: PretrainedModel) => Definition;

function fieldsOf(model: Module): Record<string, Layer & BaseModel> {
  return model as unknown as Record<string, Layer & BaseModel>;
}

/** A model from `loadPretrained`. Its parameters have the checkpoint's names. */
export class PretrainedModel extends Module {
  private readonly definition: Definition;

  constructor(definition: Definition, base: BaseModel, head: Head | undefined) {
    super();
    this.definition = definition;
    const layers = Object.entries(head?.layers ?? {}).filter(([, layer]) => layer instanceof Module);
    definition.prefix = head ? (head.prefix ?? definition.architecture.prefix) : "";
    definition.steps = layers.map(([name]) => name);
    definition.output = layers.findLast(([, layer]) => contentsOf(layer).tensors.size > 0)?.[0];
    definition.features = head?.features;
    definition.firstTokenOnly = head?.firstTokenOnly ?? false;
    Object.assign(this, { [definition.prefix]: base }, head?.layers);
  }

  static {
    definitionOf = (model) => model.definition;
  }

  /** The fields of its `config.json`. */
  get config(): Json {
    return structuredClone(this.definition.config.stated);
  }

  get task(): Task {
    return this.definition.task;
  }

  /** For a classifier, the name of each logit. */
  get labels(): readonly string[] | undefined {
    return this.definition.labels;
  }

  /** Those of an export. `forward` needs only the first. */
  get inputs(): readonly OnnxPort[] {
    const { architecture, config, task } = this.definition;
    return architecture.inputs?.(config, baseOf(this), task) ?? TEXT_PORTS;
  }

  /**
   * Inputs and outputs are named as in transformers. A model with a head gives `logits`, and with `labels` also `loss`.
   *
   * @example const { loss, logits } = model.forward({ input_ids, attention_mask, labels });
   */
  forward(inputs: PretrainedInputs): Record<string, Tensor> {
    const { architecture, task } = this.definition;
    const others = [...(architecture.otherInputs ?? []), ...(TASKS[task].loss ? ["labels"] : [])];
    const named = namedInputs(inputs, this.inputs, others);
    if (activeTrace()) return this.compute(named);
    const cached = compiled.get(this) ?? compileAs("forward", (given: Tensors) => this.compute(given));
    compiled.set(this, cached);
    return cached(named);
  }

  private compute(given: Tensors): Tensors {
    const { task, config, steps, features, firstTokenOnly } = this.definition;
    const device = deviceOf("forward", this) ?? "cpu";
    checkInputs(given, this.inputs);
    const inputs = Object.fromEntries(Object.entries(given).map(([name, x]) => [name, x.copyTo(device)]));
    const outputs = baseOf(this).forward(inputs, firstTokenOnly);
    if (steps.length === 0) return outputs;
    const first = features ? features(outputs, inputs) : outputs.last_hidden_state;
    if (!first) throw new NodegradError("INVALID_ARGUMENT", "forward", "the base model gave no last_hidden_state.");
    const logits = steps.reduce((x, name) => fieldsOf(this)[name].forward(x), first);
    const loss = inputs.labels && TASKS[task].loss?.(logits, inputs.labels, config);
    return loss ? { loss, logits } : { logits };
  }

  [HEADS](): Heads {
    const { task, steps, output, fresh } = this.definition;
    return { output: output ? [output] : [], trained: [...fresh, ...(TASKS[task].hasLabels ? steps : [])] };
  }

  [EXAMPLES](): Record<string, Tensor> {
    return examplesOf(this.inputs);
  }
}

export function baseOf(model: PretrainedModel): BaseModel {
  return fieldsOf(model)[definitionOf(model).prefix];
}
