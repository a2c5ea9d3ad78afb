// From a folder to a model.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";
import { isAtOrUnder, withBlankParameters } from "@nodegrad/layers/internal";
import type { Architecture } from "../definition/architecture.js";
import { Config, type Json } from "../definition/config.js";
import { Definition, type Origin } from "../definition/definition.js";
import { PretrainedModel } from "../definition/model.js";
import { BASE, TASKS, type Task, taskOfClass } from "../definition/tasks.js";
import { architectureOf } from "../registry.js";
import { withCheckpoint } from "./checkpoint.js";
import { floatFieldsIn } from "./floats.js";
import { CONFIG, objectIn } from "./names.js";
import { loadWeights, type Parts, partsOf, type Quantize } from "./weights.js";

export interface Wish {
  readonly task?: Task;
  readonly labels?: readonly string[];
  readonly quantize?: Quantize;
  /** The labels only stand for their number, so a head that has so many stays. */
  readonly keepsNames?: boolean;
  /** Parts of the base model to do without, where the architecture can. */
  readonly without?: readonly string[];
}

/** The fields of any config that change the numbers, with the only values that are followed. */
const USUAL: Json = {
  quantization_config: undefined,
  pruned_heads: undefined,
  per_layer_config: undefined,
  add_cross_attention: false,
  is_causal: true,
};
const MOST_LABELS = 1_000_000;

export async function readConfig({ from, folder }: Origin): Promise<{ architecture: Architecture; config: Config }> {
  const stated = await objectIn(folder, CONFIG);
  if (!stated) throw new NodegradError("BAD_FILE", from, `has no ${CONFIG}.`);
  const architecture = architectureOf(from, stated.model_type);
  const aliased = Object.entries(architecture.aliases ?? {}).filter(([alias]) => stated[alias] !== undefined);
  const fields = { ...stated, ...Object.fromEntries(aliased.map(([alias, name]) => [name, stated[alias]])) };
  const config = new Config(join(folder, CONFIG), fields, architecture.defaults);
  config.require(USUAL);
  return { architecture, config };
}

export function numberedLabels(count: number): string[] {
  return Array.from({ length: count }, (_, id) => `LABEL_${id}`);
}

function labelsIn(config: Config): string[] {
  const names = config.get("id2label");
  const count = isRecord(names) ? Object.keys(names).length : config.size("num_labels", 2);
  if (count < 1 || count > MOST_LABELS)
    throw config.refusal(names ? "id2label" : "num_labels", `A head has 1 to ${MOST_LABELS} labels.`);
  return numberedLabels(count).map((usual, id) => String((names as Json | undefined)?.[id] ?? usual));
}

/** What the checkpoint is for, and what the model is to be for. */
function tasksOf(
  { heads = {} }: Architecture,
  config: Config,
  wish: Wish,
  from: string,
  { base, all }: Parts,
): [stored: Task | undefined, task: Task] {
  const known = [...(Object.keys(heads) as Task[]), BASE] as const;
  const className = [config.get("architectures")].flat()[0];
  const named = className === undefined ? (wish.task ?? BASE) : taskOfClass(String(className), known);
  // sentence-transformers saves the base model alone, and some of its configs still name the class that it came from.
  const stored = named === "fill-mask" && base === all ? BASE : named;
  const classifies = wish.labels && !(stored && TASKS[stored].hasLabels);
  const task = wish.task ?? (classifies ? known.find((each) => TASKS[each].hasLabels) : stored);
  if (task === undefined)
    throw config.refusal("architectures", `To give it another head, set task to one of ${known.join(", ")}.`);
  if (!known.includes(task)) throw invalidArgument(from, "task", `one of ${known.join(", ")}`, task);
  if (wish.labels && !TASKS[task].hasLabels)
    throw new NodegradError("INVALID_ARGUMENT", from, `a model for ${task} has no labels.`);
  return [stored, task];
}

/** The config of a model whose last layer is new. */
function withLabels(config: Config, architecture: Architecture, labels: readonly string[]): Config {
  const { num_labels: _count, problem_type: _problem, ...fields } = config.stated;
  const names = { id2label: { ...labels }, label2id: Object.fromEntries(labels.map((label, id) => [label, id])) };
  return new Config(config.file, { ...fields, ...names }, architecture.defaults);
}

/** On the CPU, in evaluation mode. */
export async function buildModel(origin: Origin, wish: Wish): Promise<PretrainedModel> {
  const { architecture, config: given } = await readConfig(origin);
  return withCheckpoint(origin.folder, async (stored) => {
    const parts = partsOf(stored, architecture.prefix);
    const [storedTask, task] = tasksOf(architecture, given, wish, origin.from, parts);
    const { hasLabels } = TASKS[task];
    if (hasLabels && task !== storedTask && !wish.labels)
      throw invalidArgument(
        origin.from,
        `for a new head for ${task}, labels`,
        "their names or their number",
        undefined,
      );
    const own = hasLabels && task === storedTask ? labelsIn(given) : undefined;
    const labels = wish.keepsNames && own?.length === wish.labels?.length ? own : (wish.labels ?? own);
    const isNew = JSON.stringify(labels) !== JSON.stringify(own);
    const config = labels && isNew ? withLabels(given, architecture, labels) : given;
    const definition = new Definition({ architecture, config, task, labels, origin });
    definition.floatFields = floatFieldsIn(await readFile(config.file, "utf8"));

    const without = [...(wish.without ?? []), ...(task === "token-classification" ? ["decoder"] : [])];
    const isLeftOut = (path: string): boolean => without.some((part) => isAtOrUnder(path, part));
    const has = (part: string): boolean =>
      !isLeftOut(part) && [...parts.base.keys()].some((path) => isAtOrUnder(path, part));
    const model = withBlankParameters(() => {
      const base = architecture.base(config, { task, has });
      const head = task === BASE ? undefined : architecture.heads?.[task]?.(config, base, labels?.length ?? 0);
      return new PretrainedModel(definition, base, head);
    });
    await loadWeights(
      model,
      parts,
      { replacesOutput: isNew, mayAddHead: wish.labels !== undefined, isLeftOut },
      wish.quantize,
    );
    return model.eval();
  });
}
