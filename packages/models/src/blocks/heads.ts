// The heads that several architectures share.
import { Dropout, type Embedding, type Layer, Linear } from "@nodegrad/layers";
import type { Tensor } from "@nodegrad/tensor";
import type { Head, Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";
import { type Activation, Elementwise } from "./activations.js";
import { placesOf } from "./tokens.js";

export const firstToken = ({ last_hidden_state }: Tensors): Tensor => last_hidden_state.select(1, 0);
export const OF_FIRST_TOKEN = { features: firstToken, firstTokenOnly: true };
export const pooled = ({ pooler_output }: Tensors): Tensor => pooler_output.flatten(1);

/** In each row, the state at the last place where `counts` holds, or at the first place if it holds nowhere. */
export function lastWhere(states: Tensor, counts: Tensor): Tensor {
  const places = placesOf(counts).add(1).mul(counts.cast("int32"));
  const isLast = placesOf(counts).equal(places.max(1, { keepDims: true }).sub(1).maximum(0));
  return isLast.cast(states.dtype).unsqueeze(1).matmul(states).squeeze(1);
}

/** The layer that scores every token. It shares the table's weight if the config says so. */
export function vocabularyLayer(config: Config, table: Embedding, bias = false): Linear {
  const [tokens, width] = table.weight.shape;
  const layer = new Linear(width, tokens, { bias });
  if (config.flag("tie_word_embeddings")) layer.weight = table.weight;
  return layer;
}

/** `names` are those of the dense layer, the norm and the decoder, and perhaps a first one for the decoder's bias. */
export function maskedHead(
  [dense, norm, decoder, bias]: readonly string[],
  parts: { readonly activation: Activation; readonly norm: Layer; readonly decoder: Linear },
): Head {
  const width = parts.decoder.weight.shape[1];
  return {
    layers: {
      ...(bias && { [bias]: parts.decoder.bias as Tensor }),
      [dense]: new Linear(width, width),
      activation: new Elementwise(parts.activation),
      [norm]: parts.norm,
      [decoder]: parts.decoder,
    },
  };
}

export function linearHead(width: number, labels: number, dropout: number, name = "classifier"): Head {
  return { layers: { dropout: new Dropout(dropout), [name]: new Linear(width, labels) } };
}

/** RoBERTa's, with a hidden layer. */
export function tanhHead(width: number, labels: number, dropout: number, name = "classifier"): Head {
  const layers = {
    dropout: new Dropout(dropout),
    [`${name}.dense`]: new Linear(width, width),
    activation: new Elementwise((x) => x.tanh()),
    [`${name}.dropout`]: new Dropout(dropout),
    [`${name}.out_proj`]: new Linear(width, labels),
  };
  return { layers, ...OF_FIRST_TOKEN };
}

/** A decoder's, on the last token that is no padding. */
export function lastTokenHead(config: Config, width: number, labels: number): Head {
  const padding = config.token("pad_token_id") ?? -1;
  return {
    layers: { score: new Linear(width, labels, { bias: false }) },
    features: ({ last_hidden_state }, { input_ids, attention_mask }) => {
      const isToken = input_ids.notEqual(padding);
      return lastWhere(last_hidden_state, attention_mask ? isToken.logicalAnd(attention_mask) : isToken);
    },
  };
}

/** Of a decoder's head for tokens. */
export function tokenDropout(config: Config): number {
  return config.share("classifier_dropout", config.share("hidden_dropout", 0.1));
}
