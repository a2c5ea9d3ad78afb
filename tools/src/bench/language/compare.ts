// A small language model against transformers with PEFT, and against llama.cpp if `llama-bench` is on the path.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { loadTokenizer } from "nodegrad";
import { PYTHON_FOLDER } from "../../python.js";
import { KEEP_MEMORY, nodeScript } from "../commands.js";
import { table } from "../report.js";
import { median } from "../timing.js";

export const LANGUAGE_WORKLOADS = ["smollm-step", "smollm-generate", "smollm-epoch", "large-step"];

export interface LanguageSettings {
  readonly python: string;
  readonly rounds: number;
  /** JSON Lines with `messages`, to train on and to test on. */
  readonly chats: readonly string[];
}

type Result = Record<"seconds" | "megabytes" | "loss" | "exact" | "before", number>;

const FROM = "HuggingFaceTB/SmolLM2-135M-Instruct";
const TOKENS = 64;

function run([program, ...args]: readonly string[], job: object, environment = {}): Result {
  const options = { env: { ...process.env, ...environment }, encoding: "utf8" } as const;
  return JSON.parse(execFileSync(program, [...args, JSON.stringify({ from: FROM, repeats: 3, ...job })], options));
}

function ours(job: object): Result {
  return run(nodeScript("language/our-side.js").words, job);
}

function stepJob(rows: number, length: number, labelled: number): object {
  const ids = Array.from({ length: rows }, (_, row) =>
    Array.from({ length }, (_, at) => (7919 * (at + row * length)) % 49_000),
  );
  return { name: "step", ids, labels: ids.map((row) => row.map((id, at) => (at < length - labelled ? -100 : id))) };
}

/** For reading the prompt and writing the tokens. */
function llamaSeconds(file: string, prompt: number): number {
  const args = [
    "-m",
    file,
    "-t",
    `${availableParallelism()}`,
    "-p",
    "0",
    "-n",
    "0",
    "-pg",
    `${prompt},${TOKENS}`,
    "-r",
    "3",
    "-o",
    "json",
  ];
  return JSON.parse(execFileSync("llama-bench", args, { encoding: "utf8", stdio: "pipe" }))[0].avg_ns / 1e9;
}

export async function printLanguage(
  names: readonly string[],
  { python, rounds, chats }: LanguageSettings,
): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), "nodegrad-bench-"));
  const peer = (job: object, environment?: object): Result =>
    run([python, join(PYTHON_FOLDER, "peer_language.py")], job, environment);
  const row = table("workload", "nodegrad s", "other s", "ratio", "range", "nodegrad MB", "other MB");
  const race = (title: string, job: object, other: () => number, megabytes?: number): void => {
    const turns = Array.from({ length: rounds }, () => ({ own: ours(job), seconds: other() }));
    const ratios = turns.map(({ own, seconds }) => own.seconds / seconds);
    const times = [
      median(turns.map(({ own }) => own.seconds)),
      median(turns.map(({ seconds }) => seconds)),
      median(ratios),
    ];
    const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
    row(
      title,
      ...times.map((each) => each.toFixed(2)),
      range,
      turns[0].own.megabytes.toFixed(0),
      megabytes?.toFixed(0) ?? "",
    );
  };
  const againstPeer = (title: string, job: object): void =>
    race(title, job, () => peer(job, KEEP_MEMORY).seconds, peer({ ...job, repeats: 1 }).megabytes);
  try {
    const tokenizer = await loadTokenizer(FROM);
    if (names.includes("smollm-step")) againstPeer("smollm-step", stepJob(2, 256, 96));
    if (names.includes("smollm-generate")) {
      const prompt = await tokenizer.encodeChat([{ role: "user", content: "Tell me a story about a cat." }]);
      const job = { name: "generate", prompt, tokens: TOKENS };
      againstPeer("smollm-generate", job);
      for (const quantize of spawnSync("llama-bench", ["--help"]).status === 0 ? ([undefined, "int8"] as const) : []) {
        const out = join(scratch, `${quantize}.gguf`);
        ours({ name: "gguf", out, quantize });
        race(`the same against llama.cpp, ${quantize ? 8 : 16} bits`, { ...job, quantize }, () =>
          llamaSeconds(out, prompt.length),
        );
      }
    }
    if (names.includes("large-step")) {
      ours({ name: "large", out: scratch });
      const { seconds, megabytes } = ours({ ...stepJob(1, 512, 512), from: scratch, repeats: 1 });
      row("large-step", seconds.toFixed(1), "", "", "", megabytes.toFixed(0), "");
    }
    if (!names.includes("smollm-epoch")) return;
    if (chats.length !== 2) return console.log("- smollm-epoch needs --chats TRAINING --chats TEST.");
    const [training, test] = chats.map((file, at) => {
      const lines = readFileSync(file, "utf8").trim().split("\n");
      writeFileSync(join(scratch, `${at}.json`), `[${lines.join()}]`);
      return join(scratch, `${at}.json`);
    });
    const job = { name: "epoch", training, test, out: join(scratch, "run"), tokens: TOKENS };
    const [own, other] = [ours(job), peer(job, KEEP_MEMORY)];
    const cells = [own.seconds.toFixed(0), other.seconds.toFixed(0), (own.seconds / other.seconds).toFixed(2), ""];
    row("smollm-epoch", ...cells, own.megabytes.toFixed(0), other.megabytes.toFixed(0));
    const scores = [own, other].map(
      ({ loss, exact }) => `${loss.toFixed(3)} with ${(100 * exact).toFixed(0)}% exact replies`,
    );
    console.log(`\nThe test loss falls from ${own.before.toFixed(3)} to ${scores[0]}, and in PEFT to ${scores[1]}.`);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
