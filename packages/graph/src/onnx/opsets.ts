import { NodegradError } from "@nodegrad/base/internal";

/** ONNX 1.13, which ONNX Runtime has read since 1.14. Every op that we lower to means the same in later opsets. */
export const OPSET = 18;

/** The versions of a domain in which a node means what it should. */
export interface OpsetRange {
  readonly least: number;
  readonly most: number;
}

/** The first opset of each version of the file format from 9 on. */
const FIRST_OPSETS = [19, 21, 23, 24, 25];

/** Finds one version of each domain that suits all of a model's nodes. */
export class Opsets {
  readonly #ranges = new Map<string, OpsetRange>([["", { least: OPSET, most: Number.POSITIVE_INFINITY }]]);

  require(label: string, domain: string, range: OpsetRange): void {
    const before = this.#ranges.get(domain) ?? range;
    const [least, most] = [Math.max(before.least, range.least), Math.min(before.most, range.most)];
    if (least > most) {
      const problem = `${label} needs another version of "${domain || "ai.onnx"}" than the rest of the graph.`;
      throw new NodegradError(
        "UNSUPPORTED",
        "loadOnnx",
        `${problem} Export the models with one opset, or run them apart.`,
      );
    }
    this.#ranges.set(domain, { least, most });
  }

  get imports(): { domain: string; version: bigint }[] {
    return Array.from(this.#ranges, ([domain, { least }]) => ({ domain, version: BigInt(least) }));
  }

  get irVersion(): bigint {
    const version = this.#ranges.get("")?.least ?? OPSET;
    return BigInt(8 + FIRST_OPSETS.filter((first) => first <= version).length);
  }
}
