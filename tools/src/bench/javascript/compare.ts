import type { Comparison } from "../against-pytorch.js";
import { nodeScript } from "../commands.js";
import { figure, table } from "../report.js";
import { orReason, requireSameModel, runOnce } from "../side.js";
import { median } from "../timing.js";
import { installLibraries, versionOf } from "./libraries.js";

/** The workloads that models.ts has. */
const PORTED = ["tiny", "mlp", "cnn", "resnet20", "depthwise", "transformer"];

const LIMIT_SECONDS = 15;
const TURN = { steps: 1, seconds: 1.5 };

interface Library {
  readonly title: string;
  readonly script: string;
  /** Fastest first. The next is tried if one fails. */
  readonly backends: readonly string[];
}

/** Their times are far from ours, so each has one turn, and is not interleaved. */
export async function printJavaScript(comparisons: ReadonlyMap<string, Comparison>): Promise<void> {
  const built = [...comparisons].filter(([name]) => PORTED.includes(name));
  if (built.length === 0) return;
  installLibraries();
  const hasNative = versionOf("@tensorflow/tfjs-node") !== undefined;
  const libraries: Library[] = [
    {
      title: `TensorFlow.js ${versionOf("@tensorflow/tfjs")}`,
      script: "javascript/tfjs-side.js",
      backends: [...(hasNative ? ["tensorflow"] : []), "wasm", "cpu"],
    },
    { title: `jax-js ${versionOf("@jax-js/jax")}`, script: "javascript/jax-side.js", backends: ["wasm"] },
  ];
  const notes = [
    "In Node, the wasm backends of both run on one thread. Neither is timed on MiniLM, which is not ported to them.",
    ...(hasNative
      ? []
      : [
          "tfjs-node, the native backend, is not timed: its binaries are not on npm. It is used if installed beside the others.",
        ]),
  ];

  async function cellOf({ title, script, backends }: Library, name: string, comparison: Comparison): Promise<string> {
    for (const backend of backends) {
      const run = await orReason(runOnce({ ...nodeScript(script, name, backend), limitSeconds: LIMIT_SECONDS }, TURN));
      if (typeof run === "string") {
        notes.push(`${title} on ${name}, ${backend}: ${run}`);
        continue;
      }
      requireSameModel(name, comparison, run);
      const time = median(run.milliseconds);
      return `${figure(time)} (${figure(time / median(comparison.ours))}×, ${backend})`;
    }
    return "–";
  }

  const row = table("workload", "nodegrad ms", ...libraries.map(({ title }) => `${title}, ms`.padEnd(22)));
  for (const [name, comparison] of built) {
    const cells = [figure(median(comparison.ours))];
    for (const library of libraries) cells.push(await cellOf(library, name, comparison));
    row(name, ...cells);
  }
  console.log(`\n${notes.map((note) => `- ${note}`).join("\n")}`);
}
