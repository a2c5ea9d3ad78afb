import { normalize } from "@nodegrad/layers";
import type { OnnxModule } from "@nodegrad/onnx";
import { EMBEDDING_COLUMNS } from "../../goals/retrieval.js";
import type { OpenedRun } from "../../prediction.js";
import type { FinishedRun } from "../../run/folder.js";
import { pooled } from "../../text/pooling.js";
import { openTexts } from "../../text/predict.js";

export function open(run: FinishedRun, model: OnnxModule): Promise<OpenedRun> {
  return openTexts(run, model, {
    labels: undefined,
    hasRoles: true,
    columns: EMBEDDING_COLUMNS,
    forward: (batch, { pooling }, skipped) => normalize(pooled(model.forward(batch), batch, pooling, skipped)),
    decode: (row) => ({ embedding: Array.from(row) }),
  });
}
