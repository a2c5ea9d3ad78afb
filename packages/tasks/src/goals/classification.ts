import { html, type Section } from "../report/html.js";
import type { Outputs } from "../run/batches.js";
import type { Assessment } from "../run/job.js";
import type { PredictionColumns } from "../run/predict.js";
import { percent, quoted, shortened, whole } from "../run/words.js";
import { type SampleView, WorstMistakes } from "./mistakes.js";

export interface ClassPrediction {
  readonly label: string;
  /** Of that label. */
  readonly probability: number;
  readonly probabilities: Readonly<Record<string, number>>;
  readonly value?: undefined;
  readonly embedding?: undefined;
}

export interface ClassificationMetrics {
  readonly task: "classification";
  readonly accuracy: number;
  /** The mean of the classes' recalls, which a rare class counts in as much as a common one. */
  readonly balancedAccuracy: number;
  /** Always answering the commonest label in training. */
  readonly baseline: { readonly accuracy: number; readonly label: string; readonly rmse?: undefined };
  readonly labels: readonly string[];
  /** Counts, as `confusion[actual][predicted]`. */
  readonly confusion: readonly (readonly number[])[];
  readonly rmse?: undefined;
}

export const LABELS_FILE = "labels.json";
export const MOST_CLASSES = 1000;
const MOST_CLASSES_SHOWN = 30;

export function isLabels(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((label) => typeof label === "string");
}

function greatest(values: readonly number[]): number {
  return values.indexOf(Math.max(...values));
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** The likeliest class, and the softmax of any. */
function chancesOf(logits: Float32Array): { best: number; of(id: number): number } {
  let [best, total] = [0, 0];
  for (let id = 1; id < logits.length; id++) if (logits[id] > logits[best]) best = id;
  for (let id = 0; id < logits.length; id++) total += Math.exp(logits[id] - logits[best]);
  return { best, of: (id) => Math.exp(logits[id] - logits[best]) / total };
}

/** `probabilities` is built when it is read, since CSV has no use for it and it may have a thousand entries. */
export function classPrediction(labels: readonly string[], logits: Float32Array): ClassPrediction {
  const { best, of } = chancesOf(logits);
  return {
    label: labels[best],
    probability: of(best),
    get probabilities() {
      return Object.fromEntries(labels.map((label, id) => [label, of(id)]));
    },
  };
}

export const CLASS_COLUMNS: PredictionColumns<ClassPrediction> = {
  headings: ["prediction", "probability"],
  cells: ({ label, probability }, number) => [label, number(Number(probability.toFixed(6)))],
};

/** `training` and `actual` are class ids, and `logits` are those of the validation samples. */
export async function assessClasses(
  labels: readonly string[],
  training: Int32Array,
  actual: Int32Array,
  logits: Outputs,
  view: SampleView,
): Promise<Assessment<ClassificationMetrics>> {
  const confusion = labels.map(() => labels.map(() => 0));
  const mistakes = new WorstMistakes();
  let place = 0;
  for await (const rows of logits)
    for (const row of rows) {
      const { best, of } = chancesOf(row);
      const id = actual[place];
      confusion[id][best]++;
      const verdict = () => [shortened(labels[id], 40), shortened(labels[best], 40), percent(of(best))];
      mistakes.add(place++, best === id ? 0 : 1 - of(id), verdict);
    }
  const sizes = labels.map(() => 0);
  for (const id of training) sizes[id]++;
  const commonest = greatest(sizes);

  const right = sum(confusion.map((row, id) => row[id]));
  const recalls = confusion.flatMap((row, id) => (sum(row) > 0 ? [row[id] / sum(row)] : []));
  const [accuracy, balancedAccuracy] = [right / actual.length, sum(recalls) / recalls.length];
  const baseline = { accuracy: sum(confusion[commonest]) / actual.length, label: labels[commonest] };
  const note = "Wrong answers, from the one that gave the actual label the least chance. Some may be wrong labels.";
  return {
    scores: { task: "classification", accuracy, balancedAccuracy, baseline, labels, confusion },
    headline: `accuracy ${percent(accuracy)} (baseline ${percent(baseline.accuracy)})`,
    beatsBaseline: accuracy > baseline.accuracy,
    figures: [
      { name: "Accuracy", value: percent(accuracy), note: `${whole(right)} of ${whole(actual.length)} right` },
      { name: "Baseline", value: percent(baseline.accuracy), note: `always answering ${quoted(baseline.label)}` },
      { name: "Balanced accuracy", value: percent(balancedAccuracy), note: "each class counting the same" },
    ],
    sections: [
      confusionMatrix(labels, confusion),
      await mistakes.section(note, ["actual", "predicted", "probability"], view),
    ],
  };
}

function confusionMatrix(labels: readonly string[], confusion: readonly (readonly number[])[]): Section {
  const totals = confusion.map(sum);
  const errors = confusion.map((row, id) => totals[id] + sum(confusion.map((other) => other[id])) - 2 * row[id]);
  const byErrors = Array.from(labels.keys()).sort((a, b) => errors[b] - errors[a]);
  const shown = byErrors.slice(0, MOST_CLASSES_SHOWN).sort((a, b) => a - b);
  const cell = (actual: number, predicted: number) => {
    const count = confusion[actual][predicted];
    const opacity = count === 0 ? 0 : 0.1 + (0.45 * count) / totals[actual];
    const colour = `rgba(${actual === predicted ? "37,99,176" : "217,115,13"},${opacity.toFixed(2)})`;
    return html`<td style="background:${colour}">${whole(count)}</td>`;
  };
  const rows = shown.map((id) => {
    const recall = totals[id] > 0 ? percent(confusion[id][id] / totals[id]) : "";
    return html`<tr><th scope="row">${shortened(labels[id], 40)}</th>${shown.map((other) => cell(id, other))}<td>${recall}</td></tr>\n`;
  });
  const head = html`<tr><td></td>${shown.map((id) => html`<th scope="col">${shortened(labels[id], 20)}</th>`)}<td>recall</td></tr>`;
  const part =
    shown.length < labels.length ? ` These ${shown.length} classes had the most errors; metrics.json has all.` : "";
  return {
    heading: "Confusion matrix",
    note: `Each row is an actual label, and each column a predicted one.${part}`,
    body: html`<div class="scroll"><table class="matrix"><thead>${head}</thead><tbody>${rows}</tbody></table></div>`,
  };
}
