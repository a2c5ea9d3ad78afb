import type { Reduction } from "@nodegrad/graph";
import { formatShape, ops, shapeMismatch, sizeOf } from "@nodegrad/graph/internal";
import { crossEntropy, Linear, type Module } from "@nodegrad/layers";
import { adapterOf } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";
import { compose, viewOf } from "@nodegrad/tensor/internal";
import { definitionOf, layerAt, logitsOf } from "./definition.js";
import { IGNORED_LABEL } from "./tasks.js";

/**
 * The head's cross-entropy on states [batch, positions, features]. With "none" it is flat, and at the place of the state.
 * A plain last layer is one op with its loss, which leaves out the positions that have no label.
 */
export function tokenLoss(model: Module, states: Tensor, labels: Tensor, reduction: Reduction): Tensor {
  const [{ steps, task }, wanted, { shape }] = [definitionOf(model), [states.dim(0), states.dim(1)], viewOf(labels)];
  if (String(shape) !== String(wanted))
    throw shapeMismatch(
      "forward",
      `labels is ${formatShape(shape)}, but needs one for each token: ${formatShape(wanted)}.`,
    );
  const isShifted = task === "text-generation";
  const targets = (
    isShifted ? labels.pad([[0, 1]], { value: IGNORED_LABEL }).range(-1, { start: 1 }) : labels
  ).flatten();
  const rows = (x: Tensor): Tensor => x.reshape([sizeOf(wanted), x.dim(2)]);
  const last = layerAt(model, steps[steps.length - 1]);
  if (!(last instanceof Linear) || last.bias || adapterOf(last))
    return crossEntropy(rows(logitsOf(model, states)), targets, { reduction });
  const settings = { reduction, ignoreIndex: IGNORED_LABEL };
  return compose(
    "crossEntropy",
    [rows(logitsOf(model, states, steps.slice(0, -1))), last.weight, targets],
    settings,
    ([x, weight, ids]) => ops.linearCrossEntropy(x, weight, ids, settings),
  );
}
