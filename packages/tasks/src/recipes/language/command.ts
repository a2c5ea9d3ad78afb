import { NOTATION, type RecipeCommand } from "../command.js";

export const LANGUAGE_COMMAND: RecipeCommand = {
  description: "fine-tune a language model on chats, prompts and replies, or plain text",
  data: { usage: "<file>", help: "JSON Lines with messages, prompt and completion, or text; a table; or a .txt file" },
  flags: [
    {
      usage: "--from <model>",
      help: "its name on Hugging Face, such as HuggingFaceTB/SmolLM2-135M-Instruct; its folder; or a run",
      isRequired: true,
    },
    { usage: "--prompt <column>", help: "the column of prompts (default: prompt)" },
    { usage: "--completion <column>", help: "the column of replies (default: completion)" },
    { usage: "--rank <rank>", help: "of the adapters (default: 8)", value: "count" },
    { usage: "--full", help: "train every weight, and no adapters" },
    { usage: "--quantize <bits>", help: "keep the frozen weights in less memory", choices: ["int8", "int4"] },
    { usage: "--preference", help: "train with DPO, on prompt, chosen and rejected" },
    { usage: "--beta <number>", help: "DPO's (default: 0.1)", value: "positive" },
    { usage: "--max-length <tokens>", help: "longer examples are left out (default: 2048)", value: "count" },
    { usage: "--validation <file>", help: "validate on this file, and hold out no examples" },
    ...NOTATION.filter(({ usage }) => /^--(encoding|sheet)/.test(usage)),
  ],
};
