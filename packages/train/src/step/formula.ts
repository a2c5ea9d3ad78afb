// A loss is rarely a mean over samples. Cross-entropy divides by the labels that count, and a perplexity is a function
// of that. Here a scalar is taken apart into sums that add up over batches, and a formula that joins them again.
import {
  countOp,
  dimensionOp,
  isFloat,
  ops,
  scalarOp,
  sizeOf,
  sumOp,
  topologicalOrder,
  type Value,
} from "@nodegrad/graph/internal";
import { kindOfInput } from "@nodegrad/tensor/internal";

/** Plain data, as it goes into checkpoints. A "total" adds up over batches, and an "average" is weighted by samples. */
export type Formula = number | readonly [leaf: "total" | "average", term: number] | readonly [op: string, ...Formula[]];

const FUNCTIONS: Readonly<Record<string, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  countedMean: (total, count) => total / (count || 1),
  maximum: Math.max,
  minimum: Math.min,
  power: Math.pow,
  pow: Math.pow,
  neg: (a) => -a,
  abs: Math.abs,
  sqrt: Math.sqrt,
  exp: Math.exp,
  log: Math.log,
};

export function evaluate(formula: Formula, termOf: (leaf: "total" | "average", term: number) => number): number {
  if (typeof formula === "number") return formula;
  const [op, ...operands] = formula;
  if (op === "total" || op === "average") return termOf(op, operands[0] as number);
  const [a, b] = operands.map((operand) => evaluate(operand, termOf));
  return FUNCTIONS[op](a, b);
}

const TRANSPARENT = new Set(["reshape", "variable", "stopGradient", "withGradient", "check", "count"]);

function isTransparent({ op, dtype }: Value): boolean {
  return TRANSPARENT.has(op.name) || (op.name === "cast" && isFloat(dtype));
}

function stripped(value: Value): Value {
  return isTransparent(value) ? stripped(value.inputs[0]) : value;
}

function constantOf(value: Value): number | undefined {
  return scalarOp.attributesOf(stripped(value))?.value;
}

/** The sum of one element is only a reshape. */
function isSum(value: Value): boolean {
  const inner = stripped(value);
  return (
    sumOp.matches(inner) || (inner.rank > 0 && sizeOf(inner.shape) === 1 && !["max", "min"].includes(inner.op.name))
  );
}

/** The values that an input of some kind reaches. */
function reachedBy(kind: "argument" | "parameter", roots: readonly Value[]): Set<Value> {
  const reached = new Set<Value>();
  for (const node of topologicalOrder(roots)) {
    if (kindOfInput(node) === kind || node.inputs.some((input) => reached.has(input))) reached.add(node);
  }
  return reached;
}

/** A formula is no larger than this, so that a loss which is added up in a long loop is cheap to report. */
const MOST_NODES = 200;

/** Takes the scalars of one batch apart. */
export class Formulas {
  readonly #fromBatch: Set<Value>;

  constructor(scalars: readonly Value[]) {
    this.#fromBatch = reachedBy("argument", scalars);
  }

  /** Undefined for a scalar with no mean in it, which can only be averaged as it is. */
  of(scalar: Value): { formula: Formula; terms: Value[] } | undefined {
    const isScalarOp = (node: Value): boolean => isTransparent(node) || Object.hasOwn(FUNCTIONS, node.op.name);
    const isSmall = (node: Value): boolean => sizeOf(node.shape) === 1 && isScalarOp(node);
    if (topologicalOrder([scalar], isSmall).length > MOST_NODES) return undefined;
    const terms: Value[] = [];
    let budget = MOST_NODES;
    const leaf = (kind: "total" | "average", value: Value): Formula => [kind, terms.push(value) - 1];
    const visit = (value: Value): Formula | undefined => {
      const node = stripped(value);
      if (!Object.hasOwn(FUNCTIONS, node.op.name) || budget-- < 0) return undefined;
      const mean = this.#meanIn(node, leaf);
      if (mean) return mean;
      const parts = node.inputs.map(visit);
      if (parts.every((part) => part === undefined)) return undefined;
      const operands = node.inputs.map((input, at) => parts[at] ?? constantOf(input) ?? leaf("average", input));
      return [node.op.name, ...operands, ...(node.op.name === "pow" ? [node.attributes as number] : [])];
    };
    const formula = visit(scalar);
    return formula === undefined ? undefined : { formula, terms };
  }

  #meanIn(node: Value, leaf: (kind: "total", value: Value) => Formula): Formula | undefined {
    if (!ops.div.matches(node)) return undefined;
    const [total, divisor] = node.inputs;
    const count = divisor.op.name === "where" ? divisor.inputs[2] : undefined;
    if (count && countOp.matches(count)) return ["countedMean", leaf("total", total), leaf("total", count.inputs[0])];
    if (isMean(node)) return ["div", leaf("total", total), leaf("total", divisor)];
    const sums = node.inputs.map((input) => this.sumsIn(input));
    if (sums.some(({ length }) => length === 0) || sums.flat().every(isMean)) return undefined;
    const linear = (value: Value): Formula =>
      constantOf(value) ??
      (this.#isTotal(value) ? leaf("total", value) : [stripped(value).op.name, ...stripped(value).inputs.map(linear)]);
    return ["div", linear(total), linear(divisor)];
  }

  /** The sums over the batch that a value is made of, with constants and by adding alone; or else none. */
  sumsIn(value: Value): Value[] {
    if (this.#isTotal(value)) return [value];
    const { op, inputs } = stripped(value);
    const variable = inputs.filter((input) => constantOf(input) === undefined);
    const isLinear =
      ["add", "sub"].includes(op.name) || (["mul", "maximum"].includes(op.name) && variable.length === 1);
    const sums = isLinear ? variable.map((input) => this.sumsIn(input)) : [];
    return sums.every(({ length }) => length > 0) ? sums.flat() : [];
  }

  #isTotal(value: Value): boolean {
    return isSum(value) && this.#fromBatch.has(value);
  }
}

/** A sum over the number of its elements, or of its entries along the first axes, such as the samples. */
function isMean(value: Value): boolean {
  const node = stripped(value);
  if (!ops.div.matches(node) || !isSum(node.inputs[0])) return false;
  const [total, divisor] = node.inputs.map(stripped);
  const shape = sumOp.matches(total) ? total.inputs[0].shape : [1];
  const size = String(constantOf(divisor) ?? dimensionOp.attributesOf(divisor));
  return shape.some((_, axis) => String(sizeOf(shape.slice(0, axis + 1))) === size);
}

/** The sum that a mean divides, unless it has one element and so is the mean. */
function sumUnder(mean: Value): Value {
  const [total] = stripped(mean).inputs;
  return sumOp.matches(stripped(total)) ? total : mean;
}

/** The divisors of a loss that count something in the batch, in the order in which the loss function made them. */
export function countsIn(loss: Value): Value[] {
  const [formulas, learned] = [new Formulas([loss]), reachedBy("parameter", [loss])];
  const counts = topologicalOrder([loss]).flatMap((node) => {
    if (countOp.matches(node)) return [node];
    if (!ops.div.matches(node) || sizeOf(node.shape) !== 1) return [];
    const [totals, sums] = node.inputs.map((input) => formulas.sumsIn(input));
    if (totals.length === 0 || sums.length !== 1 || learned.has(sums[0])) return [];
    // In a quotient of means the sizes cancel, and only the sums add up over micro-batches of different sizes.
    return [...totals, ...sums].every(isMean) ? sums.map(sumUnder) : sums;
  });
  return [...new Set(counts)].sort((a, b) => a.id - b.id);
}
