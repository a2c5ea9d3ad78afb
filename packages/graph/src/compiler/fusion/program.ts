// From a group of members to a call of c/elementwise/elementwise.c.
import { withOrigin } from "../../ir/origin.js";
import type { Value } from "../../ir/value.js";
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

/** Gives each of the group's stored values, with what replaces it. */
export function compileGroup(group: Group, stored: ReadonlySet<Value>): [Value, Value][] {
  const outputs = group.anchors.filter(({ node }) => stored.has(node));
  if (outputs.length === 0) return [];
  const all = instructionsOf(group);
  const lastReads = new Map<Member, Instruction>();
  const [leaves, constants] = [new Map<string, Leaf>(), new Set<number>()];
  for (const instruction of all) {
    const [code, operand] = instruction;
    if (operand === undefined) continue;
    if ("bits" in operand) constants.add(operand.bits);
    else if ("leaf" in operand) leaves.set(operand.leaf.key, operand.leaf);
    else if (code !== "store") lastReads.set(operand.member, instruction);
  }
  const [streams, scalars] = [false, true].map((wanted) =>
    [...leaves.values()].filter((leaf) => isScalar(leaf) === wanted),
  );

  const slots = new Map<unknown, number>(
    [...streams.map(({ key }) => key), ...outputs, ...scalars.map(({ key }) => key), ...constants].map((key, slot) => [
      key,
      slot,
    ]),
  );
  const [fixed, free] = [slots.size, [] as number[]];
  let temporaries = 0;
  const words = all.flatMap((instruction) => {
    const [code, operand] = instruction;
    if (operand === undefined) return [CODES.indexOf(code), 0];
    if (!("member" in operand))
      return [CODES.indexOf(code), slots.get("bits" in operand ? operand.bits : operand.leaf.key) as number];
    const { member } = operand;
    if (!slots.has(member) && !lastReads.has(member)) return [];
    const slot = slots.get(member) ?? free.pop() ?? fixed + temporaries++;
    slots.set(member, slot);
    if (slot >= fixed && lastReads.get(member) === instruction) free.push(slot);
    return [CODES.indexOf(code), slot];
  });

  const { cuts } = group.work;
  const sums = outputs.find((output) => output.sums)?.sums;
  const call = new Call().shape(shapeOf(cuts, outputs[0].count));
  call.flags(...(sums ? stridesOf(cuts, sums).map((stride) => stride === 0) : cuts.map(() => false)));
  call.sizes(streams.length);
  for (const { base, offset, runs } of streams) call.inputs(base).sizes(offset, ...stridesOf(cuts, runs));
  call.sizes(outputs.length).flags(...outputs.map((output) => output.sums !== undefined));
  call.sizes(scalars.length);
  for (const { base, offset } of scalars) call.inputs(base).sizes(offset);
  call.shape([...constants]).sizes(temporaries, words.length / 2, ...words);
  const types = outputs.map(({ node: { shape, dtype } }) => ({ shape, dtype }));
  const results = withOrigin(outputs[0].node.origin, () => call.run("elementwise", types));
  return outputs.map(({ node }, at) => [node, results[at]]);
}
