import { checkAxis, ops, scalar, specialize, Value } from "@nodegrad/graph/internal";
import { exact, type Node, type Rules } from "../interpret/node.js";
import type { Sequence } from "../interpret/operands.js";
import { NeedsValue, requireKnown } from "../interpret/values.js";
import { fixed, positive } from "./arguments.js";

type Carried = Value | Sequence;

export function carried(node: Node, index: number): Carried {
  return node.operand(index) instanceof Value ? node.input(index) : node.sequence(index);
}

export function asTensor(node: Node, result: Carried | undefined): Value {
  if (result instanceof Value) return result;
  throw node.invalid("has a body that does not give the tensors that it should");
}

/** What each round gave beyond its state, by output. */
function collected(node: Node, rounds: readonly Carried[][], count: number): Value[][] {
  if (count > 0 && rounds.length === 0) node.decline("no round tells the shapes of its results");
  return Array.from({ length: count }, (_, index) => rounds.map((round) => asTensor(node, round[index])));
}

function loop(node: Node): Carried[] {
  node.ignore("body");
  const holds = (condition: Value): boolean => {
    const [element] = requireKnown(condition, node.label, "its condition");
    if (typeof element === "object") throw new NeedsValue(node.label, "its condition");
    return Boolean(element);
  };
  const most = node.optional(0) ? fixed(node, node.dims(0)[0]) : Number.POSITIVE_INFINITY;
  let condition = node.optional(1) ?? scalar(1, "bool");
  let state = Array.from({ length: Math.max(node.inputCount - 2, 0) }, (_, index) => carried(node, index + 2));
  const rounds: Carried[][] = [];
  while (rounds.length < most && holds(condition)) {
    const [next, ...results] = node.run("body", [scalar(rounds.length, "int64"), condition, ...state]);
    condition = asTensor(node, next);
    state = results.splice(0, state.length);
    rounds.push(results);
  }
  return [...state, ...collected(node, rounds, node.outputCount - state.length).map((parts) => ops.stack(parts, 0))];
}

function scan(node: Node): Carried[] {
  if (node.opset < 9) node.decline("it has a batch axis");
  const [inputAxes, inputTurns, outputAxes, outputTurns] = [
    "input_axes",
    "input_directions",
    "output_axes",
    "output_directions",
  ].map((name) => node.ints(`scan_${name}`) ?? []);
  const inputs = node.inputs();
  const scanned = inputs.splice(-positive(node, "num_scan_inputs"));
  const axes = scanned.map((x, index) => checkAxis("Scan", inputAxes[index] ?? 0, x.shape));
  const steps = fixed(node, scanned[0].shape[axes[0]]);
  if (scanned.some((x, index) => specialize(x.shape[axes[index]]) !== steps))
    throw node.invalid("scans inputs of different lengths");
  let state: Carried[] = inputs;
  const rounds = Array.from({ length: steps }, (_, step) => {
    const entries = scanned.map((x, index) => ops.select(x, axes[index], inputTurns[index] ? steps - 1 - step : step));
    const results = node.run("body", [...state, ...entries]);
    state = results.splice(0, state.length);
    return results;
  });
  const stacked = collected(node, rounds, node.outputCount - state.length).map((parts, index) =>
    ops.stack(outputTurns[index] ? parts.toReversed() : parts, outputAxes[index] ?? 0),
  );
  return [...state, ...stacked];
}

/** An optional that holds something is that thing. An empty one is left to the runtime. */
const passed = exact((node) => {
  node.ignore("type");
  return [carried(node, 0)];
});

export const CONTROL: Rules = {
  Identity: passed,
  Optional: passed,
  OptionalGetElement: passed,
  OptionalHasElement: exact((node) => scalar(Number(Boolean(node.operand(0) && carried(node, 0))), "bool")),
  If: exact((node) => {
    node.ignore("then_branch", "else_branch");
    return node.run(node.numbers(0)[0] ? "then_branch" : "else_branch");
  }),
  Loop: exact(loop),
  Scan: exact(scan),
};
