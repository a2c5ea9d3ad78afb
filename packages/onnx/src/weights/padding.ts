import type { NodeProto, TensorProto } from "onnx-buf";
import { attributeOf, noteOf, withNote } from "../file/protos.js";
import type { Network } from "../network.js";
import { identitiesOf } from "./aliases.js";
import { type Call, callOf } from "./declared.js";
import { flowOf } from "./flow.js";
import { isFromTensorFlow } from "./tensorflow.js";
import { valuesOf, zeroRows } from "./values.js";

/** Beyond this many rows of zeros, a table is one that has yet to be trained. */
const MOST_ZERO_ROWS = 4;

/** Our own note on a lookup. A saved file keeps it, for when a tied output layer has moved the row off its zeros. */
const PADDING_ROW = "nodegrad.padding_row";

/** The row of its table that gets no gradient from a lookup. */
export function paddingRowOf(node: NodeProto): number | undefined {
  const row = Number(noteOf(node, PADDING_ROW));
  return Number.isSafeInteger(row) ? row : undefined;
}

/** Notes the padding row on each lookup that has one. Keras trains all rows. */
export function withPaddingRows(network: Network, weights: ReadonlySet<string>): Network {
  if (isFromTensorFlow(network)) return network;
  const noted = new Map<NodeProto, NodeProto>();
  const [identities, { lookups }] = [identitiesOf(network), flowOf(network, network.schedule)];
  for (const node of lookups) {
    const table = identities.get(node.input[0]) ?? node.input[0];
    if (!weights.has(table) || attributeOf(node, "axis")?.i || paddingRowOf(node) !== undefined) continue;
    const values = valuesOf(network.constants.get(table) as TensorProto);
    if (values.shape.length !== 2) continue;
    const call = callOf(node);
    const row = call ? declaredRow(call) : startingRow(zeroRows(values, MOST_ZERO_ROWS + 1), values.shape[0]);
    if (row !== undefined) noted.set(node, withNote(node, PADDING_ROW, String(row)));
  }
  return noted.size === 0 ? network : network.with({ node: network.graph.node.map((one) => noted.get(one) ?? one) });
}

/** From `embedding(weight, ids, padding_idx, …)` or `embedding_bag(weight, ids, offsets, …, padding_idx)`. */
function declaredRow({ target, args }: Call): number | undefined {
  const row = Number(/embedding_bag/.test(target) ? args[8] : /embedding/.test(target) ? args[2] : undefined);
  return row >= 0 ? row : undefined;
}

/** PyTorch starts the padding row at zeros, where it stays. Of several such rows it is one of the first two ids. */
function startingRow(zeros: readonly number[], rows: number): number | undefined {
  if (zeros.length > MOST_ZERO_ROWS || 2 * zeros.length >= rows) return undefined;
  return zeros.length === 1 || zeros[0] < 2 ? zeros[0] : undefined;
}
