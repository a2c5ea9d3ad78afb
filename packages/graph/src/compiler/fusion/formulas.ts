// The elementwise ops that the kernels' interpreter has, as its instructions.
import { defineOp, type Value } from "../../ir/value.js";
import { scalarOp } from "../../ops/core/leaves.js";
import { randomBitsOp } from "../../ops/core/random.js";
import { add, div, mul, sub } from "../../ops/elementwise/arithmetic.js";
import { equal, less, where } from "../../ops/elementwise/compare.js";
import { log, square } from "../../ops/elementwise/unary.js";
import { broadcastShapes, sizeOf } from "../../types/shape.js";
import { Call, floatBits } from "../kernels/call.js";
import { type Pass, patterns } from "../passes/patterns.js";

/** In the order of Code in c/elementwise/program.c. */
export const CODES = [
  ...["store", "accumulate", "load", "add", "subtract", "subtractFrom", "multiply", "divide", "divideInto"],
  ...["maximum", "minimum", "atLeast", "atMost", "equal", "less", "lessEqual", "greater", "greaterEqual"],
  ...["and", "or", "xor", "addIntegers", "equalIntegers", "lessIntegers", "greaterIntegers", "shiftRight", "mix"],
  ...["toFloat", "toBfloat16", "square", "squareRoot", "exponential", "logarithm", "sigmoid", "tanh", "erf"],
] as const;

export type Code = (typeof CODES)[number];

/** An instruction, with the number of one of the node's inputs or a constant's bits, if it has an operand. */
export type Step = readonly [code: Code, operand?: number | { readonly bits: number }];

/** The input that starts in the accumulator, and what is done to it. */
export type Formula = readonly [first: number, ...steps: Step[]];

const [ZERO, ONES, SIGN] = [{ bits: 0 }, { bits: 0xffffffff }, { bits: 0x80000000 }];
const NOT: Step = ["xor", ONES];

const unary = (...steps: Step[]): Formula[] => [[0, ...steps]];

/** Either input can start, so that the last result need not be stored. */
const binary = (code: Code, swapped: Code = code, ...after: Step[]): Formula[] => [
  [0, [code, 1], ...after],
  [1, [swapped, 0], ...after],
];

/** One instruction keeps a NaN, if the other operand is known to be a number. */
function extreme({ inputs }: Value, general: Code, bounded: Code): Formula[] {
  const bound = inputs.findIndex((input) => !Number.isNaN(scalarOp.attributesOf(input)?.value ?? Number.NaN));
  return bound < 0 ? binary(general) : [[1 - bound, [bounded, bound]]];
}

const WHERE: Formula[] = [
  [1, ["xor", 2], ["and", 0], ["xor", 2]],
  [2, ["xor", 1], ["and", 0], ["xor", 2]],
];

type Table = Readonly<Record<string, Formula[] | ((node: Value) => Formula[] | undefined)>>;

const casts =
  (table: Readonly<Record<string, Formula[]>>) =>
  (node: Value): Formula[] | undefined =>
    table[node.dtype];

const COMPARE_INTEGERS = {
  equal: binary("equalIntegers"),
  less: binary("lessIntegers", "greaterIntegers"),
  lessEqual: binary("greaterIntegers", "lessIntegers", NOT),
  greater: binary("greaterIntegers", "lessIntegers"),
  greaterEqual: binary("lessIntegers", "greaterIntegers", NOT),
};

/** The interpreter clamps an int64, so that can only be compared with a small constant, as a label is. */
const COMPARE_WIDE: Table = Object.fromEntries(
  Object.entries(COMPARE_INTEGERS).map(([name, formulas]) => [
    name,
    ({ inputs }) => (Math.abs(scalarOp.attributesOf(inputs[1])?.value ?? Number.NaN) < 2 ** 30 ? formulas : undefined),
  ]),
);

/** By the dtype of the last input, and the op. */
const FORMULAS: Readonly<Record<string, Table>> = {
  float32: {
    add: binary("add"),
    sub: binary("subtract", "subtractFrom"),
    mul: ({ inputs: [a, b] }) => (a === b ? unary(["square"]) : binary("multiply")),
    div: binary("divide", "divideInto"),
    maximum: (node) => extreme(node, "maximum", "atLeast"),
    minimum: (node) => extreme(node, "minimum", "atMost"),
    equal: binary("equal"),
    less: binary("less", "greater"),
    lessEqual: binary("lessEqual", "greaterEqual"),
    greater: binary("greater", "less"),
    greaterEqual: binary("greaterEqual", "lessEqual"),
    where: WHERE,
    maskGradient: binary("and"),
    neg: unary(["xor", SIGN]),
    abs: unary(["and", { bits: 0x7fffffff }]),
    relu: unary(["atLeast", ZERO]),
    sqrt: unary(["squareRoot"]),
    exp: unary(["exponential"]),
    log: unary(["logarithm"]),
    sigmoid: unary(["sigmoid"]),
    gate: unary(["sigmoid"]),
    tanh: unary(["tanh"]),
    cellTanh: unary(["tanh"]),
    erf: unary(["erf"]),
    roundToBfloat16: unary(["toBfloat16"]),
    cast: casts({ bool: unary(["equal", ZERO], NOT) }),
  },
  int32: {
    add: binary("addIntegers"),
    ...COMPARE_INTEGERS,
    where: WHERE,
    mixKeys: ({ attributes }) => unary(["mix", 1], ["shiftRight", { bits: 32 - (attributes as number) }]),
    cast: casts({ float32: unary(["toFloat"]), bool: unary(["equalIntegers", ZERO], NOT) }),
  },
  int64: COMPARE_WIDE,
  bool: {
    logicalNot: unary(NOT),
    logicalAnd: binary("and"),
    logicalOr: binary("or"),
    where: WHERE,
    cast: casts({ float32: unary(["and", { bits: floatBits(1) }]), int32: unary(["and", { bits: 1 }]) }),
  },
};

export function hasLanes({ dtype }: Value): boolean {
  return dtype !== "int64" && Object.hasOwn(FORMULAS, dtype);
}

/** The ways to compute an elementwise node, if there are any. */
export function formulasOf(node: Value): readonly Formula[] | undefined {
  const found = node.op.elementwise ? FORMULAS[node.inputs[node.inputs.length - 1].dtype]?.[node.op.name] : undefined;
  return typeof found === "function" ? found(node) : found;
}

/** The bits of a constant, as the interpreter holds it. */
export function constantBits(value: Value): number | undefined {
  const number = scalarOp.attributesOf(value)?.value;
  if (number === undefined) return undefined;
  return value.dtype === "float32"
    ? floatBits(number)
    : value.dtype === "bool"
      ? number
        ? ONES.bits
        : 0
      : Math.min(Math.max(number, -(2 ** 31)), 2 ** 31 - 1) >>> 0;
}

/** So many of the high bits of `mix` in c/core/random.h. */
const mixKeysOp = defineOp<number>({
  name: "mixKeys",
  elementwise: true,
  infer: (inputs) => ({
    shape: broadcastShapes(
      "random",
      inputs.map(({ shape }) => shape),
    ),
    dtype: "int32",
  }),
});

/** Writes some ops in terms of those that the interpreter has. */
export const spellOut: Pass = patterns({
  random: (node) => {
    const { shape, bits, lane, isPlaced } = randomBitsOp.attributesOf(node) ?? {};
    const [counter] = node.inputs;
    if (isPlaced || !shape?.length || shape.length > 8 || shape.includes(0)) return undefined;
    const [samples, positions] = [shape.map((dim, axis) => (axis === 0 ? dim : 1)), shape.with(0, 1)];
    const keys = new Call()
      .sizes(shape[0], sizeOf(positions), lane ?? 0, counter.shape[0])
      .inputs(counter)
      .run(
        "randomKeys",
        [samples, samples, positions, positions].map((own) => ({ shape: own, dtype: "int32" })),
      );
    return mixKeysOp([add(keys[0], keys[2]), add(keys[1], keys[3])], bits as number);
  },
  pow: ({ inputs: [x], attributes, dtype }) =>
    dtype === "float32" && attributes === 3 ? mul(square(x), x) : undefined,
  /** As its own lowering does. */
  log1p: ({ inputs: [x], dtype }) => {
    if (dtype !== "float32") return undefined;
    const total = add(x, 1);
    const plain = log(total);
    return where(less(x, 1), where(equal(total, 1), x, mul(plain, div(x, sub(total, 1)))), plain);
  },
});
