import { ENCODER, FREEZE, type RecipeCommand, TABLE_FILE } from "../command.js";

export const TEXT_COMMAND: RecipeCommand = {
  description: "classify the texts in one column of a table",
  data: TABLE_FILE,
  flags: [
    { usage: "--text <column>", help: "the column of texts", isRequired: true },
    { usage: "--target <column>", help: "the column of labels", isRequired: true },
    FREEZE,
    ...ENCODER,
  ],
};
