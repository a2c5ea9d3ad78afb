import { ENCODER, type RecipeCommand, TABLE_FILE } from "../command.js";

export const EMBEDDINGS_COMMAND: RecipeCommand = {
  description: "teach a text encoder to find each query's document",
  data: TABLE_FILE,
  flags: [
    { usage: "--query <column>", help: "the column of queries", isRequired: true },
    { usage: "--document <column>", help: "the column of the documents that answer them", isRequired: true },
    {
      usage: "--pooling <how>",
      help: "such as mean, cls or lasttoken (default: as the encoder's folder says, or mean)",
    },
    ...ENCODER,
  ],
};
