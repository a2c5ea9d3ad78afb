// pnpm bench: a training step here, in PyTorch and in other JavaScript libraries, as Markdown tables.
import { execFileSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { inspectModel } from "nodegrad";
import { download } from "../download.js";
import { pythonWithTorch } from "../python.js";
import { type Comparison, compareEpochs, compareSteps } from "./against-pytorch.js";
import { leanPyTorch, ONLY_AVX2 } from "./commands.js";
import { floorMilliseconds, matmulRates } from "./floor.js";
import { printGrowth } from "./growth.js";
import { printJavaScript } from "./javascript/compare.js";
import { LANGUAGE_WORKLOADS, printLanguage } from "./language/compare.js";
import { type Options, readOptions } from "./options.js";
import { cellsOf, printSummary, TITLES, table } from "./report.js";
import { CHECKPOINTS, EPOCH, MINILM, writeTexts } from "./texts.js";

async function prepareMiniLm(python: string): Promise<void> {
  writeTexts();
  await download(...MINILM);
  const [program, ...args] = leanPyTorch(python, "download").words;
  execFileSync(program, args);
}

async function printComparisons(options: Options): Promise<void> {
  const { names, rounds, epochRounds } = options;
  const settings = { ...options, python: options.python ?? pythonWithTorch() };
  if (names.some((name) => name.startsWith("minilm"))) await prepareMiniLm(settings.python);
  // Both sides then find them in the cache.
  for (const name of names) if (name in CHECKPOINTS) await inspectModel(CHECKPOINTS[name].from, { progress: true });
  const rates = await matmulRates(settings.python);
  const speeds = rates.map(({ version, gigaflops }) => `${gigaflops.toFixed(0)} GFLOP/s in ${version}`);
  console.log(`Matrix products reach ${speeds.join(" and ")}. The floor is at the higher rate.`);
  console.log(
    `Medians and ranges. Rounds: ${rounds}${names.includes(EPOCH) ? `, and ${epochRounds} of the epoch` : ""}.`,
  );

  const row = table(...TITLES);
  const comparisons = new Map<string, Comparison>();
  const failures: string[] = [];
  for (const name of names) {
    const comparison = await (name === EPOCH ? compareEpochs(settings) : compareSteps(name, settings));
    if (typeof comparison === "string") {
      failures.push(`- PyTorch on ${name}: ${comparison}.`);
      continue;
    }
    comparisons.set(name, comparison);
    row(name, ...cellsOf(comparison, floorMilliseconds(name, rates)));
  }
  printSummary(comparisons, options.compile);
  for (const failure of failures) console.log(failure);
  if (options.javascript) await printJavaScript(comparisons);
}

const options = readOptions(process.argv.slice(2));
if (options.avx2) Object.assign(process.env, ONLY_AVX2);
console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores; Node ${process.versions.node}.`);
const names = options.names.filter((name) => !LANGUAGE_WORKLOADS.includes(name));
if (options.scaling) printGrowth(names, options.rounds);
else if (names.length > 0) await printComparisons({ ...options, names });
if (names.length < options.names.length)
  await printLanguage(options.names, { ...options, python: options.python ?? pythonWithTorch() });
