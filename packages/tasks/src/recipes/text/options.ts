import type { EncoderOptions } from "../../text/options.js";

export interface TextOptions extends EncoderOptions {
  /** The column of texts. */
  readonly text: string;
  /** The column of labels. */
  readonly target: string;
  /** Trains only a new last layer, on features that are computed once. Default false. */
  readonly freeze?: boolean;
}
