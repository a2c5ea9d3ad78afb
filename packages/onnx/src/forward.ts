import { NodegradError } from "@nodegrad/base/internal";
import type { Value } from "@nodegrad/graph/internal";
import type { Tensor } from "@nodegrad/tensor";
import { activeTrace, asOneGraph, composeAll, viewOf } from "@nodegrad/tensor/internal";
import { evaluate, type Mode } from "./evaluate.js";
import type { Parts } from "./parts.js";
import { mergedGroups } from "./surgery/ties.js";

const WHERE = "forward";

/** Records a model in the current trace, or runs it as one graph if there is none. */
export function record(parts: Parts, inputs: readonly Tensor[], mode: Mode): Tensor[] {
  warnOfMerges(parts);
  const statistics: Tensor[] = [];
  const build = (values: Value[]): Value[] => {
    const { outputs, updates } = evaluate(parts, values, mode);
    for (const name of updates.keys()) statistics.push(statisticOf(parts, name));
    return [...outputs, ...updates.values()];
  };
  return asOneGraph(WHERE, () => {
    const results = composeAll(WHERE, [...inputs, ...parts.tensors.values()], build, { exact: true });
    for (const [index, next] of results.splice(parts.network.graph.output.length).entries()) {
      statistics[index].assign(next.cast(statistics[index].dtype));
    }
    return results;
  });
}

function statisticOf({ tensors }: Parts, name: string): Tensor {
  const tensor = tensors.get(name);
  if (tensor) return tensor;
  const problem = `the running statistic ${JSON.stringify(name)} is computed in the graph, so it cannot be updated.`;
  throw new NodegradError("UNSUPPORTED", WHERE, `${problem} Load the model without updateBatchNorm.`);
}

const MOST_LISTED = 5;
/** Lists of merged weights that have been warned of. */
const warned = new WeakSet<readonly string[]>();

function warnOfMerges(parts: Parts): void {
  const watched = activeTrace()?.watched;
  if (!watched?.size || parts.merged.length === 0 || warned.has(parts.merged)) return;
  const trained = mergedGroups(parts).filter(([name]) =>
    watched.has(viewOf(parts.tensors.get(name) as Tensor).storage),
  );
  if (trained.length === 0) return;
  warned.add(parts.merged);
  const listed = trained.slice(0, MOST_LISTED).map((names) => {
    const some = names.slice(0, MOST_LISTED).map((name) => JSON.stringify(name));
    return some.join(" = ") + (names.length > MOST_LISTED ? " = …" : "");
  });
  const more = trained.length > MOST_LISTED ? `, and ${trained.length - MOST_LISTED} more` : "";
  process.emitWarning(
    `The ONNX file uses one weight in several places, and they are trained as one: ${listed.join(", ")}${more}. ` +
      "Exporters merge weights that happen to be equal. On the model from loadOnnx, untie() trains them apart and " +
      "tie(first, second) keeps a tie. To have them apart in `nodegrad train`, give it the untied model's file from saveOnnx.",
    { type: "NodegradWarning", code: "NODEGRAD_MERGED_WEIGHTS" },
  );
}
