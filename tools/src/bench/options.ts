import { parseArgs } from "node:util";
import { FINE_TUNINGS } from "./texts.js";
import { WORKLOADS } from "./workloads.js";

export interface Options {
  readonly names: readonly string[];
  readonly rounds: number;
  readonly epochRounds: number;
  readonly python: string | undefined;
  readonly compile: boolean;
  readonly javascript: boolean;
  readonly scaling: boolean;
}

const BUILT = Object.keys(WORKLOADS);

const USAGE = `Usage: pnpm bench [WORKLOAD...] [OPTION...]

  WORKLOAD          ${[...BUILT, ...FINE_TUNINGS].join(", ")}
  --rounds N        turns for each side (default 5)
  --epoch-rounds N  the same for the epoch (default 2, or 1 with --rounds 1)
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
      rounds: text,
      "epoch-rounds": text,
      python: text,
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
  const known = values.scaling ? BUILT : [...BUILT, ...FINE_TUNINGS];
  const unknown = positionals.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`"${unknown}" is not one of ${known.join(", ")}.`);
  const rounds = countIn("--rounds", values.rounds ?? "5");
  return {
    names: positionals.length > 0 ? positionals : known,
    rounds,
    epochRounds: countIn("--epoch-rounds", values["epoch-rounds"] ?? `${Math.min(rounds, 2)}`),
    python: values.python,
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
