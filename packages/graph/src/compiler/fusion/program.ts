// From a group of members to a program of c/elementwise/program.c, and to a call of elementwise.c beside it.
import { withOrigin } from "../../ir/origin.js";
import type { Value } from "../../ir/value.js";
import type { Dim } from "../../types/dim.js";
import { Call } from "../kernels/call.js";
import { CODES, type Code, type Step } from "./formulas.js";
import { type Leaf, type Member, type Operand, wholeLeaf } from "./members.js";
import { type Cuts, shapeOf, stridesOf } from "./space.js";

/** What one kernel computes. The members that are not in its work are read from memory. */
export interface Group {
  /** Each after those that it reads. */
  readonly anchors: readonly Member[];
  readonly work: { readonly members: ReadonlySet<Member>; readonly cuts: Cuts };
}

type Instruction = readonly [code: Code, operand?: Operand];

/** The members' instructions, in an order that often leaves an operand in the accumulator. Each result is stored. */
function instructionsOf({ anchors, work: { members } }: Group): Instruction[] {
  const [instructions, done] = [[] as Instruction[], new Set<Member>()];
  let held: Member | undefined;
  const compute = (member: Member): void => {
    if (done.has(member)) return;
    done.add(member);
    const operands = member.operands.map((operand) =>
      "member" in operand && !members.has(operand.member) ? { leaf: wholeLeaf(operand.member.node) } : operand,
    );
    for (const operand of operands) if ("member" in operand) compute(operand.member);
    const isHeld = (operand: Operand): boolean => "member" in operand && operand.member === held;
    const [first, ...steps] = member.formulas.find(([start]) => isHeld(operands[start])) ?? member.formulas[0];
    const resolved = ([code, operand]: Step): Instruction => [
      code,
      typeof operand === "number" ? operands[operand] : operand,
    ];
    if (!isHeld(operands[first])) instructions.push(["load", operands[first]]);
    instructions.push(...steps.map(resolved), [member.sums ? "accumulate" : "store", { member }]);
    held = member.sums ? ("member" in operands[0] ? operands[0].member : undefined) : member;
  };
  anchors.forEach(compute);
  return instructions;
}

const isScalar = ({ runs }: Leaf): boolean => runs.every(({ stride }) => stride === 0);

/** The instructions for a group, and what they read and write. */
export class Program {
  readonly outputs: readonly Member[];
  readonly count: Dim;
  readonly streams: readonly Leaf[];
  readonly scalars: readonly Leaf[];
  readonly #instructions: readonly Instruction[];
  readonly #constants = new Set<number>();
  /** By the member, or by a leaf's key. */
  readonly #lastReads = new Map<Member | string, number>();

  constructor(group: Group, stored: ReadonlySet<Value>) {
    this.outputs = group.anchors.filter(({ node }) => stored.has(node));
    this.count = group.anchors[0].count;
    this.#instructions = instructionsOf(group);
    const leaves = new Map<string, Leaf>();
    for (const [at, [code, operand]] of this.#instructions.entries()) {
      if (operand === undefined || code === "store") continue;
      if ("bits" in operand) this.#constants.add(operand.bits);
      else this.#lastReads.set("leaf" in operand ? operand.leaf.key : operand.member, at);
      if ("leaf" in operand) leaves.set(operand.leaf.key, operand.leaf);
    }
    this.streams = [...leaves.values()].filter((leaf) => !isScalar(leaf));
    this.scalars = [...leaves.values()].filter(isScalar);
  }

  /** Whether an output is written only after the last read of an input. */
  mayOverwrite(output: Member, { key }: Leaf): boolean {
    const isWrite = ([code, operand]: Instruction): boolean =>
      code === "store" && operand !== undefined && "member" in operand && operand.member === output;
    return this.#instructions.findIndex(isWrite) > (this.#lastReads.get(key) as number);
  }

  /** Adds all that follows the streams in a call, which has those in this order. */
  finish(call: Call, streams: readonly Leaf[]): void {
    const keys = (leaves: readonly Leaf[]): string[] => leaves.map(({ key }) => key);
    const slots = new Map<unknown, number>(
      [...keys(streams), ...this.outputs, ...keys(this.scalars), ...this.#constants].map((key, slot) => [key, slot]),
    );
    const [fixed, free] = [slots.size, [] as number[]];
    let temporaries = 0;
    const words = this.#instructions.flatMap(([code, operand], at) => {
      if (operand === undefined) return [CODES.indexOf(code), 0];
      if (!("member" in operand))
        return [CODES.indexOf(code), slots.get("bits" in operand ? operand.bits : operand.leaf.key) as number];
      const { member } = operand;
      if (!slots.has(member) && !this.#lastReads.has(member)) return [];
      const slot = slots.get(member) ?? free.pop() ?? fixed + temporaries++;
      slots.set(member, slot);
      if (slot >= fixed && this.#lastReads.get(member) === at) free.push(slot);
      return [CODES.indexOf(code), slot];
    });
    call.shape(this.outputs.map(({ sums }) => Number(sums !== undefined))).sizes(this.scalars.length);
    for (const { base, offset } of this.scalars) call.inputs(base).sizes(offset);
    call.shape([...this.#constants]).sizes(temporaries, words.length / 2, ...words);
  }
}

/** Gives each of the program's outputs, with what replaces it. */
export function asKernel(program: Program, cuts: Cuts): [Value, Value][] {
  const { outputs, streams, count } = program;
  const sums = outputs.find((output) => output.sums)?.sums;
  const call = new Call().shape(shapeOf(cuts, count));
  call
    .flags(...(sums ? stridesOf(cuts, sums).map((stride) => stride === 0) : cuts.map(() => false)))
    .sizes(streams.length);
  for (const { base, offset, runs } of streams) call.inputs(base).sizes(offset, ...stridesOf(cuts, runs));
  program.finish(call, streams);
  const types = outputs.map(({ node: { shape, dtype } }) => ({ shape, dtype }));
  const results = withOrigin(outputs[0].node.origin, () => call.run("elementwise", types));
  return outputs.map(({ node }, at) => [node, results[at]]);
}
