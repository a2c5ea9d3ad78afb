import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { filePath } from "@nodegrad/base/internal";
import type { Module } from "@nodegrad/layers";
import type { Device } from "@nodegrad/tensor";
import { deviceOrDefault, withSeed } from "@nodegrad/tensor/internal";
import type { EpochSummary } from "@nodegrad/train";
import { renderReport } from "../report/report.js";
import { outputsOf } from "./batches.js";
import { fit, trainerFor } from "./fit.js";
import { CHECKPOINTS, type Manifest, VERSION, writeJson, writeText } from "./folder.js";
import { checkRunOptions, chosenSettings, type RunOptions, type Settings } from "./options.js";
import type { Recipe, Scores } from "./recipe.js";
import type { SplitMethod } from "./split.js";
import { headline, option, whole } from "./words.js";
import { RunWriter } from "./writer.js";

/** What metrics.json holds. The scores are those of the best epoch, on the validation samples. */
export type RunMetrics = Scores & {
  readonly split: { readonly method: SplitMethod; readonly training: number; readonly validation: number };
  readonly bestEpoch: number;
  readonly history: readonly {
    readonly epoch: number;
    readonly loss: number;
    readonly validationLoss: number;
    readonly seconds: number;
  }[];
};

export interface RunResult {
  readonly folder: string;
  readonly metrics: RunMetrics;
  readonly warnings: readonly string[];
}

const METRICS = "metrics.json";
const REPORT = "report.html";

/** Takes a recipe from its data to a finished run folder. */
export async function runRecipe<Model extends Module, Details>(
  recipe: Recipe<Model, Details>,
  options: RunOptions,
): Promise<RunResult & Details> {
  checkRunOptions(recipe.where, options);
  const [folder, device] = [filePath(recipe.where, options.out), deviceOrDefault(recipe.where, options.device)];
  const writer = new RunWriter(recipe.where, folder);
  try {
    await writer.open(options);
    return await runInto(writer, recipe, options, device);
  } finally {
    writer.close();
  }
}

async function runInto<Model extends Module, Details>(
  writer: RunWriter,
  recipe: Recipe<Model, Details>,
  options: RunOptions,
  device: Device,
): Promise<RunResult & Details> {
  const { folder, resumed } = writer;
  const given = chosenSettings(options, resumed?.settings, (problem) => writer.cannotResume(problem));
  const chosen = { seed: 0, validationFraction: 0.2, ...given };

  const warnings: string[] = [];
  const say = (line: string): void => void (options.progress && process.stderr.write(`${line}\n`));
  const warn = (message: string): void => {
    warnings.push(message);
    say(`Warning: ${message}`);
  };
  const version = resumed?.version ?? VERSION;
  const plan = await recipe.prepare({ ...chosen, version, device, signal: options.signal, say, warn });
  const settings: Settings = { accumulation: 1, replicas: 1, ...plan.defaults(chosen.batchSize), ...chosen };
  const manifest: Manifest = {
    version,
    recipe: recipe.name,
    finished: false,
    model: recipe.modelFile,
    files: [recipe.modelFile, ...Object.keys(plan.files), METRICS, REPORT, CHECKPOINTS],
    settings,
    fingerprint: plan.fingerprint,
  };
  if (resumed && resumed.fingerprint !== plan.fingerprint)
    throw writer.cannotResume(
      "its run began with other data, or read it with other options. Give it the same, or start a new run.",
    );
  const split = {
    method: plan.split,
    training: plan.training.indices.length,
    validation: plan.validation.indices.length,
  };

  const { model, epochs } = await withSeed(settings.seed, async () => {
    const model = (await plan.build()).to(device);
    const trainer = trainerFor(plan, model, settings);
    // Two turns are sure to poll for a Ctrl-C that came while the data was prepared, before anything is replaced.
    await setImmediate().then(() => setImmediate());
    options.signal?.throwIfAborted();
    const checkpoints = await writer.begin(manifest);
    say(
      `Training on ${device} with ${whole(split.training)} samples; ${whole(split.validation)} are held out (${split.method}).`,
    );
    return { model, epochs: await fit(trainer, plan, { folder, checkpoints }, settings, options) };
  });

  model.eval();
  const assessment = await plan.assess(model, (forward) =>
    outputsOf(plan.validation, settings.batchSize, device, forward),
  );
  const metrics: RunMetrics = { ...assessment.scores, split, ...historyOf(epochs) };
  if (!assessment.beatsBaseline) warn(`The model does no better than the baseline: ${headline(metrics)}.`);
  else if (metrics.bestEpoch >= settings.epochs && options.epochs === undefined && !plan.optimizer)
    warn(`The last epoch was the best. To train on, use ${option("resume")} with more epochs.`);

  await writer.finish(manifest, async (draft) => {
    await plan.save(model, join(draft, recipe.modelFile));
    for (const [name, value] of Object.entries({ ...plan.files, [METRICS]: metrics }))
      await writeJson(draft, name, value);
    const { title, sections } = plan;
    await writeText(draft, REPORT, renderReport({ title, sections, assessment, metrics, warnings, settings, device }));
  });
  return { folder, metrics, warnings, ...plan.details };
}

function historyOf(epochs: readonly EpochSummary[]): Pick<RunMetrics, "bestEpoch" | "history"> {
  const history = epochs.map(({ epoch, loss, validation, seconds }) => ({
    epoch,
    loss,
    validationLoss: validation?.loss ?? Number.NaN,
    seconds,
  }));
  const score = ({ validationLoss }: (typeof history)[number]) =>
    Number.isNaN(validationLoss) ? Infinity : validationLoss;
  return { bestEpoch: history.reduce((best, next) => (score(next) < score(best) ? next : best)).epoch, history };
}
