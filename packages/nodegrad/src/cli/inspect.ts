import type { OnnxPort } from "@nodegrad/onnx";
import { type Inspection, inspectModel } from "@nodegrad/tasks";
import type { Command } from "commander";
import { printJson, printLine } from "./output.js";

const MOST_LINES = 20;

/** A file's names must not reach the terminal as control characters. */
function printable(text: string): string {
  return text.replaceAll(/\p{Cc}/gu, "�");
}

function typeOf({ dtype, shape }: Pick<OnnxPort, "dtype" | "shape">): string {
  return `${dtype ?? "?"} ${shape ? `[${shape.map((size) => size ?? "?").join(", ")}]` : "of any shape"}`;
}

function print(inspection: Inspection, all: boolean): void {
  const { file, architecture, inputs, outputs, parameterCount, parameters, cuts, defaultCut, untrainable } = inspection;
  const section = (heading: string, rows: readonly (readonly [string, string])[]): void => {
    const shown = all ? rows : rows.slice(-MOST_LINES);
    const width = shown.reduce((most, [name]) => Math.max(most, Math.min(name.length, 70)), 0);
    printLine(`\n${heading}`);
    if (shown.length < rows.length) printLine(`  (${rows.length - shown.length} more come first; --all lists them)`);
    for (const [name, note] of shown) printLine(printable(`  ${name.padEnd(width)}  ${note}`));
  };
  const typed = (ports: readonly OnnxPort[]) => ports.map((port) => [port.name, typeOf(port)] as const);
  printLine(printable(file));
  if (architecture) printLine(printable(`Architecture: ${architecture.type}, for ${architecture.task}`));
  section("Inputs", typed(inputs));
  section("Outputs", typed(outputs));
  section(`Parameters: ${parameterCount.toLocaleString("en-US")} in ${parameters.length} tensors`, typed(parameters));
  if (architecture) return;
  section(
    "Tensors to cut at, with --cut",
    cuts.map(({ name, type }) => [name, name === defaultCut ? `${type}, the default` : type]),
  );
  if (untrainable.problem) printLine(`\nWhat can be trained is not known: ${printable(untrainable.problem)}`);
  else if (untrainable.nodes.length === 0) printLine("\nNo node stands in a gradient's way.");
  else
    section(
      "No gradient crosses these nodes, so train with --freeze, or cut before them",
      untrainable.nodes.map(({ name, type }) => [name, type]),
    );
}

export function addInspect(program: Command): void {
  program
    .command("inspect")
    .description("list a model's inputs, outputs and parameters, where to cut it, and what cannot be trained")
    .argument("<model>", "its name on Hugging Face, its folder, or an ONNX file")
    .option("--all", `print whole lists, and not their last ${MOST_LINES} lines`)
    .option("--json", "print everything, or the error, as JSON")
    .action(async (model: string, { json, all }) => {
      const inspection = await inspectModel(model, { progress: !json });
      return json ? printJson(inspection) : print(inspection, all);
    });
}
