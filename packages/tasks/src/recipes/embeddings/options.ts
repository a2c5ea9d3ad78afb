import type { EncoderOptions } from "../../text/options.js";
import type { Pooling } from "../../text/pooling.js";

export interface EmbeddingsOptions extends EncoderOptions {
  /** The column of queries. */
  readonly query: string;
  /** The column of the documents that answer them. */
  readonly document: string;
  /** How the tokens' vectors become one. Default: as the encoder's folder says, or else "mean". */
  readonly pooling?: Pooling;
}
