import { NodegradError } from "@nodegrad/base/internal";
import {
  allocateArray,
  countOf,
  dataKey,
  exampleOf,
  type Fragment,
  formatType,
  isConcrete,
  isFloat,
  knownElements,
  opaqueOp,
  SymbolicDim,
  specialize,
  storeElement,
  type Value,
} from "@nodegrad/graph/internal";
import { type Port, RuntimeError } from "@nodegrad/runtime";
import { activeTrace } from "@nodegrad/tensor/internal";
import { labelOf, WHERE } from "../file/protos.js";
import { dtypeOf, typeName } from "../file/tensors.js";
import { Piece } from "./fragment.js";
import { type Call, Foreign, isSequence, type Operand } from "./operands.js";
import { type Feed, probe } from "./probe.js";
import { shapeInputsOf } from "./shape-inputs.js";
import { explain, type Sizing, sizingsOf } from "./sizings.js";
import { NeedsValue, tryElements } from "./values.js";

/** The outputs of a node that has no rule. The runtime computes them, and one run of it tells their types. */
export function opaqueOutputs(call: Call, opsets: ReadonlyMap<string, number>): (Operand | undefined)[] {
  const piece = new Piece(call, opsets);
  const fragment = piece.toFragment();
  const inputs = piece.inputs.map(({ value }) => value);
  const decisive = decisiveValues(call);
  const typesAt = (sizing: Sizing): (Port | undefined)[] => learnTypes(piece, fragment, decisive, sizing);
  const types = typesAt(exampleOf);
  const dims = inputs.flatMap((value) => [...value.shape, ...(knownElements(value) ?? [])]).filter(isSymbolic);
  // A few runs are no proof. An export is checked afterwards, but a compiled function must keep to these sizes.
  const isExport = activeTrace()?.purpose === "export";
  if (!isExport) dims.forEach(specialize);
  const sizings = isExport ? sizingsOf(dims) : [];
  const others = sizings.map(typesAt);

  return types.map((type, index) => {
    if (piece.outputs[index] === "") return undefined;
    const dtype = type && dtypeOf(type.elementType);
    if (!type || !dtype) return new Foreign(type ? typeName(type.elementType) : "a sequence or a map", { call, index });
    const shape = type.shape.map((size, axis) => {
      const dim = explain([size, ...others.map((other) => other[index]?.shape[axis] ?? -1)], dims, sizings);
      if (dim !== undefined) return dim;
      const problem = `axis ${axis} of the result of ${fragment.label} follows a dynamic axis in a way that is not known.`;
      throw new NodegradError("EXPORT_FAILED", WHERE, `${problem} Fix that axis with null in dynamicAxes.`);
    });
    return opaqueOp(inputs, { fragment, index, type: { shape, dtype } });
  });
}

function isSymbolic(element: unknown): element is SymbolicDim {
  return element instanceof SymbolicDim;
}

/** The values whose elements decide the node's shapes, each with the error for not knowing them. */
function decisiveValues(last: Call): Map<Value, () => Error> {
  const decisive = new Map<Value, () => Error>();
  const seen = new Map<Call, boolean>();
  const visit = (call: Call, isDecisive: boolean): void => {
    if (seen.get(call) === true || seen.get(call) === isDecisive) return;
    seen.set(call, isDecisive);
    const deciding = new Set(isDecisive ? call.reads.keys() : shapeInputsOf(call.node));
    for (const [name, operand] of call.reads) {
      if (operand instanceof Foreign) {
        if ("call" in operand.origin) visit(operand.origin.call, deciding.has(name));
      } else if (deciding.has(name)) {
        for (const value of isSequence(operand) ? operand : [operand]) {
          decisive.set(value, () => new NeedsValue(labelOf(call.node), name));
        }
      }
    }
  };
  visit(last, false);
  return decisive;
}

const MOST_REMEMBERED = 4096;
const remembered = new Map<string, (Port | undefined)[]>();

function learnTypes(
  piece: Piece,
  fragment: Fragment,
  decisive: ReadonlyMap<Value, () => Error>,
  sizing: Sizing,
): (Port | undefined)[] {
  const inputs = piece.inputs.map(({ value }) => value);
  const known = inputs.map((value) => knownElements(value)?.map((x) => (isSymbolic(x) ? sizing(x) : x)));
  const needed = inputs.filter((value, index) => decisive.has(value) && !known[index]);
  const key = dataKey([fragment.key, inputs.map(({ dtype, shape }) => [dtype, shape.map(sizing)]), known]);
  const earlier = remembered.get(key);
  if (earlier) return earlier;

  const run = (real: readonly Value[]): (Port | undefined)[] =>
    probe(
      piece,
      inputs.map((value, index): Feed => {
        const [shape, { dtype }] = [value.shape.map(sizing), value];
        const found = real.includes(value) && !known[index] ? tryElements(value) : undefined;
        if (!found && needed.includes(value)) throw decisive.get(value)?.();
        const elements = found ?? allocateArray(dtype, countOf(shape));
        // Zeros are safe as indices, and ones as scales and divisors.
        if (!found && (isFloat(dtype) || /\((Div|Mod)\)$/.test(fragment.label)) && elements.length > 0) {
          storeElement(WHERE, elements, 0, 1, dtype);
          (elements as Float64Array).fill(elements[0] as number);
        }
        for (const [at, element] of known[index]?.entries() ?? []) storeElement(WHERE, elements, at, element, dtype);
        return { shape, dtype, elements };
      }),
    );
  let cause: RuntimeError | undefined;
  // A node may refuse made-up elements, so the real ones are tried too.
  for (const real of inputs.every(({ shape }) => isConcrete(shape)) ? [needed, inputs] : [needed]) {
    try {
      const types = run(real);
      if (remembered.size >= MOST_REMEMBERED) remembered.clear();
      if (real.length === 0) remembered.set(key, types);
      return types;
    } catch (error) {
      if (!(error instanceof RuntimeError)) throw error;
      cause = error;
    }
  }
  const problem = `the node ${fragment.label} cannot run on ${inputs.map(formatType).join(", ") || "no tensors"}.`;
  throw new NodegradError("UNSUPPORTED", WHERE, `${problem} ${cause?.message}`, { cause });
}
