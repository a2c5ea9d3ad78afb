import { constant, scalar } from "../ops/core/leaves.js";
import { addDims, type Dim, divideDims, lowerBound, multiplyDims, SymbolicDim, subtractDims } from "../types/dim.js";
import { allocateArray, DTYPES, type DType, loadElement, storeElement } from "../types/dtypes.js";
import { countOf, isConcrete, type Shape } from "../types/shape.js";
import type { Value } from "./value.js";
import { topologicalOrder } from "./walk.js";

/** An element that is known while tracing. Bools are 0 and 1, and only a whole number beyond 2⁵³ is a bigint. */
export type Known = Dim | bigint;

/** Enough for any shape, and for the sizes of a split. */
export const MOST_KNOWN_ELEMENTS = 256;

const found = new WeakMap<Value, readonly Known[] | undefined>();

/**
 * The elements of a small value that depends on constants and sizes alone, worked out without the runtime. They
 * may be symbolic, and then hold for every size from 1 up. Undefined means only that they are not known here.
 */
export function knownElements(value: Value): readonly Known[] | undefined {
  const isOpen = (node: Value): boolean => !found.has(node) && isSmall(node) && FOLDS.has(node.op.name);
  for (const node of topologicalOrder([value], isOpen)) {
    if (found.has(node)) continue;
    const inputs = node.inputs.map((input) => found.get(input));
    const ready = isOpen(node) && inputs.every((input) => input !== undefined);
    const elements = ready ? FOLDS.get(node.op.name)?.(node, inputs) : undefined;
    found.set(node, elements?.every((element) => element !== undefined) ? elements : undefined);
  }
  return found.get(value);
}

/** A constant in the place of a value whose elements are known numbers. Any other value stays as it is. */
export function folded(value: Value): Value {
  const elements = value.inputs.length > 0 ? knownElements(value) : undefined;
  if (!elements?.every((element): element is number | bigint => !(element instanceof SymbolicDim))) return value;
  return literal(elements, value.shape, value.dtype);
}

export function literal(elements: readonly (number | bigint)[], shape: Shape, dtype: DType): Value {
  const [first] = elements;
  return shape.length === 0 && typeof first === "number" ? scalar(first, dtype) : constant(elements, { shape, dtype });
}

function isSmall({ shape, dtype }: Value): boolean {
  return isConcrete(shape) && countOf(shape) <= MOST_KNOWN_ELEMENTS && !DTYPES[dtype].part;
}

type Fold = (node: Value, inputs: readonly (readonly Known[])[]) => readonly (Known | undefined)[] | undefined;

/** Rounds as the dtype does. What an integer would wrap or saturate is left to the runtime. */
function fitted(element: Known | undefined, dtype: DType): Known | undefined {
  const { range } = DTYPES[dtype];
  if (typeof element === "bigint") {
    if (range && Number.isSafeInteger(Number(element))) return fitted(Number(element), dtype);
    return dtype === "int64" ? element : undefined;
  }
  if (element instanceof SymbolicDim) return DTYPES[dtype].bytes >= 4 ? element : undefined;
  if (element === undefined) return undefined;
  if (range)
    return Number.isSafeInteger(element) && element >= range[0] && element < range[1] ? element + 0 : undefined;
  const array = allocateArray(dtype, 1);
  storeElement("constant", array, 0, element, dtype);
  return loadElement(array, 0, dtype) as number;
}

/** For each position in a shape, in row-major order. */
function tabulate<T>(shape: Shape, element: (position: readonly number[]) => T): T[] {
  const sizes = shape as readonly number[];
  return Array.from({ length: countOf(sizes) }, (_, flat) =>
    element(sizes.map((size, axis) => Math.floor(flat / countOf(sizes.slice(axis + 1))) % size)),
  );
}

/** With broadcasting. */
function at(elements: readonly Known[], { shape }: Value, position: readonly number[]): Known {
  const own = position.slice(position.length - shape.length);
  return elements[(shape as readonly number[]).reduce((flat, size, axis) => flat * size + (own[axis] % size), 0)];
}

function each(compute: (operands: Known[], node: Value) => Known | undefined): Fold {
  return (node, inputs) =>
    tabulate(node.shape, (position) => {
      const operands = inputs.map((elements, index) => at(elements, node.inputs[index], position));
      return fitted(compute(operands, node), node.dtype);
    });
}

/** On numbers, or on sizes if there is a rule for those. A polynomial has whole coefficients. */
function arithmetic(onNumbers: (a: number, b: number) => number, onSizes?: (a: Dim, b: Dim) => Dim | undefined): Fold {
  return each((operands) => {
    const [a, b] = operands as Dim[];
    if (operands.every((operand) => typeof operand === "number")) return onNumbers(a as number, b as number);
    return operands.every(isWhole) ? onSizes?.(a, b) : undefined;
  });
}

function isWhole(element: Known): element is Dim {
  return element instanceof SymbolicDim || Number.isSafeInteger(element);
}

/** Whether a - b ≥ margin for all sizes, or for none. */
function exceeds(a: Dim, b: Dim, margin: number): boolean | undefined {
  if (lowerBound(subtractDims(a, b)) >= margin) return true;
  return lowerBound(subtractDims(b, a)) > -margin ? false : undefined;
}

function areEqual(a: Dim, b: Dim): boolean | undefined {
  const [atLeast, atMost] = [exceeds(a, b, 0), exceeds(b, a, 0)];
  return atLeast === false || atMost === false ? false : atLeast && atMost;
}

function comparison(onNumbers: (a: number, b: number) => boolean, onSizes: typeof areEqual): Fold {
  return arithmetic(
    (a, b) => Number(onNumbers(a, b)),
    (a, b) => {
      const result = onSizes(a, b);
      return result === undefined ? undefined : Number(result);
    },
  );
}

function greaterOf(a: Dim, b: Dim, wanted: boolean): Dim | undefined {
  if (exceeds(a, b, 0)) return wanted ? a : b;
  return exceeds(b, a, 0) ? (wanted ? b : a) : undefined;
}

function exactQuotient(a: Dim, b: Dim): Dim | undefined {
  const quotient = lowerBound(b) > 0 ? divideDims(a, b) : 0;
  return areEqual(multiplyDims(quotient, b), a) ? quotient : undefined;
}

function converted(element: Known, dtype: DType): Known | undefined {
  if (dtype === "bool") {
    if (!(element instanceof SymbolicDim)) return Number(element !== 0);
    return lowerBound(element) > 0 ? 1 : undefined;
  }
  return DTYPES[dtype].range && typeof element === "number" ? Math.trunc(element) : element;
}

const unchanged: Fold = (_, [x]) => x;

/** By the name of the op. */
const FOLDS: ReadonlyMap<string, Fold> = new Map(
  Object.entries<Fold>({
    scalar: ({ attributes, dtype }) => [fitted((attributes as { value: number }).value, dtype)],
    constant: ({ attributes, dtype }) => (attributes as { values: Known[] }).values.map((x) => fitted(x, dtype)),
    dimension: ({ attributes }) => [attributes as Dim],
    arange: ({ shape }) => tabulate(shape, ([index]) => index),

    reshape: unchanged,
    stopGradient: unchanged,
    withGradient: unchanged,
    check: (_, [x, invalid]) => (invalid.every((element) => element === 0) ? x : undefined),
    broadcastTo: each(([x]) => x),
    transpose: ({ shape, inputs, attributes }, [x]) =>
      tabulate(shape, (position) => {
        const source = position.map((_, axis) => position[(attributes as number[]).indexOf(axis)]);
        return at(x, inputs[0], source);
      }),
    narrow: ({ shape, inputs, attributes }, [x]) => {
      const { axis, start } = attributes as { axis: number; start: Dim };
      if (typeof start !== "number") return undefined;
      return tabulate(shape, (position) => at(x, inputs[0], position.with(axis, position[axis] + start)));
    },
    concat: ({ shape, attributes: axis }, parts) => {
      const rows = countOf(shape.slice(0, axis as number));
      const rowOf = (part: readonly Known[], row: number): Known[] =>
        part.slice((row * part.length) / rows, ((row + 1) * part.length) / rows);
      return tabulate([rows], ([row]) => parts.flatMap((part) => rowOf(part, row))).flat();
    },
    indexSelect: ({ shape, inputs, attributes }, [x, indices]) => {
      const [axis, depth] = [attributes as number, inputs[1].rank];
      return tabulate(shape, (position) => {
        const index = at(indices, inputs[1], position.slice(axis, axis + depth));
        return typeof index === "number" ? at(x, inputs[0], position.toSpliced(axis, depth, index)) : undefined;
      });
    },

    cast: each(([x], { dtype }) => converted(x, dtype)),
    where: each(([condition, a, b]) => (condition ? a : b)),
    add: arithmetic((a, b) => a + b, addDims),
    sub: arithmetic((a, b) => a - b, subtractDims),
    mul: arithmetic((a, b) => a * b, multiplyDims),
    div: arithmetic((a, b) => a / b, exactQuotient),
    quotient: arithmetic(
      (a, b) => (a - (a % b)) / b,
      (a, b) => (lowerBound(a) >= 0 && lowerBound(b) > 0 ? divideDims(a, b) : undefined),
    ),
    maximum: arithmetic(Math.max, (a, b) => greaterOf(a, b, true)),
    minimum: arithmetic(Math.min, (a, b) => greaterOf(a, b, false)),
    neg: arithmetic(
      (a) => -a,
      (a) => multiplyDims(a, -1),
    ),
    abs: arithmetic(Math.abs, (a) => (lowerBound(a) >= 0 ? a : undefined)),
    floor: arithmetic(Math.floor, (a) => a),
    ceil: arithmetic(Math.ceil, (a) => a),
    sqrt: arithmetic(Math.sqrt),
    logicalNot: arithmetic((a) => 1 - a),
    logicalAnd: arithmetic((a, b) => a & b),
    logicalOr: arithmetic((a, b) => a | b),
    equal: comparison((a, b) => a === b, areEqual),
    greater: comparison(
      (a, b) => a > b,
      (a, b) => exceeds(a, b, 1),
    ),
    greaterEqual: comparison(
      (a, b) => a >= b,
      (a, b) => exceeds(a, b, 0),
    ),
    less: comparison(
      (a, b) => a < b,
      (a, b) => exceeds(b, a, 1),
    ),
    lessEqual: comparison(
      (a, b) => a <= b,
      (a, b) => exceeds(b, a, 0),
    ),
  }),
);
