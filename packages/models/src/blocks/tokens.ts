// From a batch of ids and its mask to what the layers need.
import { NodegradError } from "@nodegrad/base/internal";
import { atMost, hintOf } from "@nodegrad/graph/internal";
import { type AttentionMasks, Embedding } from "@nodegrad/layers";
import { arange, type Tensor, where } from "@nodegrad/tensor";
import type { Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";
import { IGNORED_LABEL } from "../definition/tasks.js";

/** The table of tokens, whose row for the padding gets no gradient. */
export function tokenTable(config: Config, width: number, padding = config.token("pad_token_id")): Embedding {
  const rows = config.size("vocab_size");
  if (padding !== undefined && padding >= rows) throw config.invalid("pad_token_id", `below its vocab_size, ${rows}`);
  return new Embedding(rows, width, { paddingIndex: padding });
}

export function paddingOf(mask: Tensor | undefined): Tensor | undefined {
  return mask?.cast("bool").logicalNot();
}

export function checkLength(ids: Tensor, limit: number): void {
  if (atMost(ids.dim(1), limit)) return;
  const problem = `the input has ${hintOf(ids.dim(1))} tokens, and the model has positions for ${limit}. Cut it off or split it.`;
  throw new NodegradError("TOO_LARGE", "forward", problem);
}

/** [1, length] */
export function placesOf(ids: Tensor): Tensor {
  return arange(ids.dim(1), { dtype: "int32", device: ids.device }).unsqueeze(0);
}

/** As they are given, or else from 0, for a model that has so many. */
export function absolutePositions({ input_ids, position_ids }: Tensors, limit: number): Tensor {
  if (!position_ids) checkLength(input_ids, limit);
  return position_ids ?? placesOf(input_ids);
}

/** RoBERTa's: the padding has the position of its own id, and the other tokens count on from there. */
export function positionsAfter(padding: number, { input_ids, position_ids }: Tensors, rows: number): Tensor {
  if (position_ids) return position_ids;
  checkLength(input_ids, rows - padding - 1);
  const isToken = input_ids.notEqual(padding).cast("int64");
  return isToken.cumsum(1).mul(isToken).add(padding);
}

/**
 * A decoder's positions count the tokens that the mask keeps, so a row that is padded on the left gives what it gives
 * alone. Without a mask, positions that start anew mark texts that are packed into one row, and none sees another.
 */
export function decoderInputs(
  inputs: Tensors,
): Pick<AttentionMasks, "keyIsPadding" | "segments"> & { positions: Tensor } {
  const { input_ids, attention_mask, position_ids } = inputs;
  const [keyIsPadding, places] = [paddingOf(attention_mask), placesOf(input_ids)];
  if (position_ids && !keyIsPadding) {
    const offsets = position_ids
      .cast("int32")
      .sub(places)
      .broadcastTo([input_ids.dim(0), input_ids.dim(1)]);
    const earlier = offsets.pad([[1, 0]]).narrow(1, 0, input_ids.dim(1));
    return { positions: position_ids, segments: offsets.notEqual(earlier).cumsum(1) };
  }
  if (position_ids || !keyIsPadding) return { positions: position_ids ?? places, keyIsPadding };
  const seen = keyIsPadding.logicalNot().cumsum(1);
  const leading = seen.equal(0).sum(1, { keepDims: true });
  return { positions: where(keyIsPadding, places.cast("int64").sub(leading), seen.sub(1)).maximum(0), keyIsPadding };
}

/** What a decoder reads in order to predict `targets`: its start token, and then all but their last. */
export function shiftedRight(targets: Tensor | undefined, config: Config): Tensor {
  if (!targets)
    throw new NodegradError("INVALID_ARGUMENT", "forward", "the decoder needs decoder_input_ids or labels.");
  const [start, padding] = ["decoder_start_token_id", "pad_token_id"].map((name) => config.token(name));
  if (start === undefined) throw config.invalid("decoder_start_token_id", "a token's id");
  const shifted = targets.pad([[1, 0]], { value: start }).narrow(1, 0, targets.dim(1));
  return where(shifted.equal(IGNORED_LABEL), padding ?? start, shifted);
}
