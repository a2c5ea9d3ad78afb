import { parseArgs } from "node:util";
import { LANGUAGE_WORKLOADS } from "./language/compare.js";
import { randomName, workloadNamed } from "./random-workloads.js";
import { FINE_TUNINGS } from "./texts.js";
import { WORKLOADS } from "./workloads.js";

export interface Options {
  readonly names: readonly string[];
  readonly rounds: number;
  readonly chats: readonly string[];
  readonly epochRounds: number;
  readonly python: string | undefined;
  readonly compile: boolean;
  readonly javascript: boolean;
  readonly scaling: boolean;
  readonly avx2: boolean;
}

const BUILT = Object.keys(WORKLOADS);

const USAGE = `Usage: pnpm bench [WORKLOAD...] [OPTION...]

  WORKLOAD          ${[...BUILT, ...FINE_TUNINGS, ...LANGUAGE_WORKLOADS].join(", ")}
  --random N        instead, N networks and batches drawn from a seed; one can be named again, as "resnet#10"
  --seed N          the first of their seeds (default 1)
  --avx2            hold both sides to AVX2
  --rounds N        turns for each side (default 5)
  --epoch-rounds N  the same for the epoch (default 2, or 1 with --rounds 1)
  --chats FILE      for smollm-epoch, twice: JSON Lines with messages to train on, and to test on
  --no-compile      leave out torch.compile, which takes minutes until its cache is filled
  --no-javascript   leave out TensorFlow.js and jax-js
  --python PATH     a Python with PyTorch and transformers (default: installed on first use)
  --scaling         instead, time the built models with ten times the depth, new lengths and ten times the batch`;

function countIn(flag: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${flag} must be a whole number from 1, but is "${text}".`);
  return Number(text);
}

function parse(args: readonly string[]): Options {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
  const { values, positionals } = parseArgs({
    args: args.filter((arg) => arg !== "--"),
    options: {
      random: text,
      seed: text,
      avx2: flag,
      rounds: text,
      "epoch-rounds": text,
      python: text,
      chats: { type: "string", multiple: true },
      "no-compile": flag,
      "no-javascript": flag,
      scaling: flag,
      help: flag,
    },
    allowPositionals: true,
  });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const known = values.scaling ? BUILT : [...BUILT, ...FINE_TUNINGS, ...LANGUAGE_WORKLOADS];
  const unknown = positionals.find((name) => !known.includes(name) && (values.scaling || !workloadNamed(name)));
  if (unknown !== undefined) throw new Error(`"${unknown}" is not one of ${known.join(", ")}.`);
  const rounds = countIn("--rounds", values.rounds ?? "5");
  const [draws, seed] = [values.random ? countIn("--random", values.random) : 0, countIn("--seed", values.seed ?? "1")];
  if (draws > 0 && values.scaling) throw new Error("--scaling takes the named workloads, and not --random.");
  const names = [...positionals, ...Array.from({ length: draws }, (_, index) => randomName(seed + index))];
  return {
    names: names.length > 0 ? names : known,
    avx2: values.avx2 ?? false,
    rounds,
    epochRounds: countIn("--epoch-rounds", values["epoch-rounds"] ?? `${Math.min(rounds, 2)}`),
    python: values.python,
    chats: values.chats ?? [],
    compile: !values["no-compile"],
    javascript: !values["no-javascript"],
    scaling: values.scaling ?? false,
  };
}

/** Ends the process if the arguments are wrong. */
export function readOptions(args: readonly string[]): Options {
  try {
    return parse(args);
  } catch (error) {
    console.error(`${error instanceof Error ? error.message : error}\n\n${USAGE}`);
    process.exit(1);
  }
}
