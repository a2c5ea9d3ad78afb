import { NodegradError } from "@nodegrad/base/internal";
import type { OnnxModule } from "@nodegrad/onnx";
import { CLASS_COLUMNS, classPrediction, isLabels, LABELS_FILE } from "../../goals/classification.js";
import type { OpenedRun } from "../../prediction.js";
import type { FinishedRun } from "../../run/folder.js";
import { openTexts } from "../../text/predict.js";

export async function open(run: FinishedRun, model: OnnxModule): Promise<OpenedRun> {
  const labels = await run.json(LABELS_FILE, isLabels);
  if (model.outputs[0]?.shape?.[1] !== labels.length)
    throw new NodegradError("BAD_FILE", run.folder, "its model does not fit its labels.");
  return openTexts(run, model, {
    labels,
    hasRoles: false,
    columns: CLASS_COLUMNS,
    forward: (batch) => Object.values(model.forward(batch))[0],
    decode: (logits) => classPrediction(labels, logits),
  });
}
