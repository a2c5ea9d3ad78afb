// Gathers elementwise ops, copies and sums into kernels that cross memory once.
//
// An anchor is a member that is computed once, at its own place. Every other is computed inside each anchor that needs
// it, so that a gradient finds a cheap value again, and nothing has to store it. Anchors that are ready at the same
// level, and that share data, are one kernel.
import type { Value } from "../../ir/value.js";
import { substitute, topologicalOrder } from "../../ir/walk.js";
import { sameDim } from "../../types/dim.js";
import { asEpilogue, productBefore } from "./epilogue.js";
import { type Leaf, type Member, memberOf, wholeLeaf, withoutReshapes } from "./members.js";
import { asKernel, type Group, Program } from "./program.js";
import { type Cuts, joinCuts } from "./space.js";

/** Within what c/elementwise/program.h allows. */
const [MOST_MEMBERS, MOST_LEAVES, MOST_ANCHORS] = [64, 40, 24];
/** Computing a value again pays if that reads no more than storing it would move, and takes few instructions. */
const [CHEAP_STREAMS, CHEAP_MEMBERS] = [2, 24];

/** All that it takes to compute some members from what is in memory. */
interface Work {
  readonly members: ReadonlySet<Member>;
  readonly leaves: ReadonlyMap<string, Leaf>;
  readonly cuts: Cuts;
  /** The anchors among the leaves that could be in the same kernel. */
  readonly neighbours: ReadonlySet<Member>;
  /** How many kernels must run before, one after another. */
  readonly level: number;
}

function joinWork(a: Work, b: Work): Work | undefined {
  const cuts = joinCuts(a.cuts, b.cuts);
  const [members, leaves] = [new Set([...a.members, ...b.members]), new Map([...a.leaves, ...b.leaves])];
  if (!cuts || members.size > MOST_MEMBERS || leaves.size > MOST_LEAVES) return undefined;
  return {
    members,
    leaves,
    cuts,
    neighbours: new Set([...a.neighbours, ...b.neighbours]),
    level: Math.max(a.level, b.level),
  };
}

const isStream = ({ runs }: Leaf): boolean => runs.every(({ stride }) => stride !== 0);

/** What is left once views are read in place: the values that must be in memory, those of them that are roots or are
 * read by other nodes than members, and how many members read each member. */
function usesOf(
  roots: readonly Value[],
  order: readonly Value[],
  members: ReadonlyMap<Value, Member>,
): { stored: Set<Value>; readWhole: Set<Value>; readers: Map<Member, number> } {
  const [stored, readWhole, readers] = [new Set(roots), new Set(roots), new Map<Member, number>()];
  for (const node of order.toReversed()) {
    const member = members.get(node);
    if (!stored.has(node) && !(member && readers.has(member))) continue;
    for (const input of member ? [] : node.inputs) {
      stored.add(input);
      readWhole.add(input);
    }
    const read = new Set<Member>();
    for (const operand of member?.operands ?? []) {
      if ("leaf" in operand) stored.add(operand.leaf.base);
      else if ("member" in operand) read.add(operand.member);
    }
    for (const other of read) readers.set(other, (readers.get(other) ?? 0) + 1);
  }
  return { stored, readWhole, readers };
}

function findAnchors(
  roots: readonly Value[],
  overwrites: boolean,
): { anchors: Map<Member, Work>; stored: Set<Value>; readWhole: Set<Value>; levels: Map<Value, number> } {
  const order = topologicalOrder(roots);
  const members = new Map<Value, Member>();
  for (const node of order) {
    const member = memberOf(node, members);
    if (member) members.set(node, member);
  }
  const { stored, readWhole, readers } = usesOf(roots, order, members);
  const [works, anchors, levels] = [new Map<Member, Work>(), new Set<Member>(), new Map<Value, number>()];
  const reading = (leaf: Leaf, level: number, ...neighbours: Member[]): Work => ({
    members: new Set(),
    leaves: new Map([[leaf.key, leaf]]),
    cuts: leaf.runs.map(({ inner }) => inner),
    neighbours: new Set(neighbours),
    level,
  });

  /** Undefined if the members that it takes in are too many, or index their operands in ways that do not agree. */
  const workFor = (member: Member): Work | undefined => {
    const cuts = member.sums?.map(({ inner }) => inner) ?? [1];
    const own: Work = { members: new Set([member]), leaves: new Map(), cuts, neighbours: new Set(), level: 0 };
    return member.operands.reduce<Work | undefined>((work, operand) => {
      if (!work || "bits" in operand) return work;
      if ("leaf" in operand) return joinWork(work, reading(operand.leaf, (levels.get(operand.leaf.base) ?? 0) + 1));
      const inner = works.get(operand.member) as Work;
      return joinWork(
        work,
        anchors.has(operand.member) ? reading(wholeLeaf(operand.member.node), inner.level, operand.member) : inner,
      );
    }, own);
  };

  for (const node of order) {
    const member = members.get(node);
    if (!member) {
      const deepest = node.inputs.reduce((most, input) => Math.max(most, levels.get(input) ?? 0), 0);
      levels.set(node, node.inputs.length > 0 ? deepest + 1 : 0);
      continue;
    }
    if (!stored.has(node) && !readers.has(member)) continue;
    let work = workFor(member);
    if (!work) {
      for (const operand of member.operands) if ("member" in operand) anchors.add(operand.member);
      work = workFor(member) as Work;
    }
    works.set(member, work);
    levels.set(node, work.level);
    const isCheap =
      work.members.size <= CHEAP_MEMBERS && [...work.leaves.values()].filter(isStream).length <= CHEAP_STREAMS;
    if (stored.has(node) || ((readers.get(member) ?? 0) > 1 && (overwrites || !isCheap))) anchors.add(member);
  }
  return { anchors: new Map([...works].filter(([member]) => anchors.has(member))), stored, readWhole, levels };
}

interface OpenGroup extends Group {
  /** Groups of one level read only those with a lower number, which rules out a circle. */
  readonly number: number;
  readonly anchors: Member[];
  work: Work;
}

function canJoin({ anchors }: OpenGroup, anchor: Member): boolean {
  const sumsOf = ({ sums }: Member): string | undefined =>
    sums?.map(({ inner, stride }) => `${inner}:${stride}`).join();
  const other = anchors.find(({ sums }) => sums);
  return (
    anchors.length < MOST_ANCHORS &&
    sameDim(anchors[0].count, anchor.count) &&
    (!anchor.sums || !other || sumsOf(other) === sumsOf(anchor))
  );
}

function groupsOf(anchors: ReadonlyMap<Member, Work>): OpenGroup[] {
  const [groups, homes, lastReaders] = [[] as OpenGroup[], new Map<Member, OpenGroup>(), new Map<string, OpenGroup>()];
  for (const [anchor, work] of anchors) {
    const streams = [...work.leaves.values()].filter(isStream).map(({ key }) => `${work.level} ${key}`);
    const needed = [...work.neighbours]
      .map((other) => homes.get(other) as OpenGroup)
      .filter((group) => group.work.level === work.level);
    const earliest = Math.max(...needed.map(({ number }) => number));
    let home = [...needed, ...streams.flatMap((key) => lastReaders.get(key) ?? [])].find(
      (group) => group.number >= earliest && canJoin(group, anchor) && joinWork(group.work, work),
    );
    if (home) {
      home.anchors.push(anchor);
      home.work = joinWork(home.work, work) as Work;
    } else {
      home = { number: groups.length, anchors: [anchor], work };
      groups.push(home);
    }
    homes.set(anchor, home);
    for (const key of streams) lastReaders.set(key, home);
  }
  return groups;
}

/** With `overwrites`, nothing is computed twice, since a second reader of an input might run after its writer. */
export function fuseElementwise(given: readonly Value[], overwrites: boolean): Value[] {
  // A buffer is only bytes, and the runtime would copy a result to reshape it.
  const roots = given.map(withoutReshapes);
  const { anchors, stored, readWhole, levels } = findAnchors(roots, overwrites);
  const groups = groupsOf(anchors);
  for (const { anchors: own, work } of groups) {
    for (const other of work.neighbours) if (!own.includes(other)) stored.add(other.node);
  }
  const programs = groups.map((group) => new Program(group, stored));
  const readers = new Map<Value, number>();
  for (const { base } of programs.flatMap(({ streams, scalars }) => [...streams, ...scalars]))
    readers.set(base, (readers.get(base) ?? 0) + 1);

  const followed = new Set<Value>();
  const replacements = programs.flatMap((program, at) => {
    const [{ cuts }, product] = [groups[at].work, productBefore(program, (value) => levels.get(value) ?? 0)];
    if (program.outputs.length === 0) return [];
    const isNeeded = product !== undefined && (readWhole.has(product.base) || readers.get(product.base) !== 1);
    const fused = product && !followed.has(product.base) ? asEpilogue(program, cuts, product, isNeeded) : undefined;
    if (product && fused) followed.add(product.base);
    return fused ?? asKernel(program, cuts);
  });
  return substitute(roots, new Map(replacements));
}
