import { exportRun } from "@nodegrad/tasks";
import { type Command, Option } from "commander";
import { printJson, printLine } from "./output.js";

export function addExport(program: Command): void {
  const format = new Option(
    "--format <name>",
    "gguf for llama.cpp and Ollama, onnx for transformers.js, the others for Python",
  );
  program
    .command("export")
    .description("write a language model for another program")
    .argument("<run>", "a folder that `nodegrad train language` wrote")
    .addOption(format.choices(["gguf", "onnx", "safetensors", "peft"]).makeOptionMandatory())
    .requiredOption("--out <path>", "a file for GGUF, and otherwise a folder")
    .addOption(new Option("--quantize <bits>", "for GGUF, Q8_0 in the place of float16").choices(["int8"]))
    .option("--overwrite", "write over what is there")
    .option("--json", "print the result, or the error, as JSON")
    .action(async (run: string, { json, ...options }) => {
      await exportRun(run, options);
      if (json) printJson({ format: options.format, out: options.out });
      else printLine(`Wrote ${options.out}`);
    });
}
