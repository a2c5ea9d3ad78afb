import type { Layer, Module } from "@nodegrad/layers";
import type { Tensor } from "@nodegrad/tensor";
import type { Architecture, BaseModel, Head } from "./architecture.js";
import type { Config } from "./config.js";
import type { Task } from "./tasks.js";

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
  /** By a tensor's path, its name in the checkpoint. */
  storedNames: ReadonlyMap<string, string> = new Map();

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

/** These take a `PretrainedModel`. */
export function definitionOf(model: Module): Definition {
  return (model as Module & { definition: Definition }).definition;
}

export function layerAt(model: Module, field: string): Layer & BaseModel {
  return (model as unknown as Record<string, Layer & BaseModel>)[field];
}

export function baseOf(model: Module): BaseModel {
  return layerAt(model, definitionOf(model).prefix);
}

/** Through the head, or some of its steps. */
export function logitsOf(model: Module, features: Tensor, steps = definitionOf(model).steps): Tensor {
  return steps.reduce((x, name) => layerAt(model, name).forward(x), features);
}
