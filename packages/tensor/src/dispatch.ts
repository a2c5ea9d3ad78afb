import { NodegradError } from "@nodegrad/base/internal";
import type { Device } from "@nodegrad/device";
import {
  type Dim,
  formatQuantization,
  formatType,
  inWideFloats,
  type Quantization,
  type Value,
} from "@nodegrad/graph/internal";
import { runEagerly } from "./execution/eager.js";
import { commonDevice } from "./placement.js";
import { View } from "./storage.js";
import { activeTrace } from "./tracing/trace.js";

export interface DispatchOptions {
  /** Where to run, if the operands may be on the CPU all the same. */
  readonly device?: Device;
  /** The op moves or converts elements, so 16-bit floats reach it as they are, and quantized integers stay so. */
  readonly exact?: boolean;
  /** The op has dealt with its operands' quantization, and this is the result's. */
  readonly result?: { readonly quantization: Quantization | undefined };
}

/**
 * Records an op under a trace, and otherwise runs it. `name`, `settings` and the operands' types must together
 * determine what `build` makes, since they are the key to its cached program. A number reaches `build` as a
 * number or as a value, so only ops that take both may be given one.
 */
export function dispatch(
  name: string,
  operands: readonly (View | Dim)[],
  settings: unknown,
  build: (values: Value[]) => Value,
  { device = commonDevice(name, operands), exact, result }: DispatchOptions = {},
): View {
  const quantization = result ? result.quantization : commonQuantization(name, operands, exact);
  const make = exact ? build : (values: Value[]): Value => inWideFloats(values, build);
  const trace = activeTrace();
  if (trace === undefined) {
    const concrete = operands.map((operand) => (operand instanceof View ? operand : operand.valueOf()));
    return runEagerly(name, concrete, settings, make, device).quantizedAs(quantization);
  }
  const values = operands.map((operand) => {
    if (operand instanceof View) return trace.read(name, operand);
    return typeof operand === "number" ? trace.number(operand) : operand;
  });
  return trace.hold(make(values as Value[]), device).quantizedAs(quantization);
}

/** Computing on the bare integers would give wrong numbers, so quantized tensors can only be moved, and with their like. */
export function commonQuantization(
  where: string,
  operands: readonly unknown[],
  moves = false,
): Quantization | undefined {
  const first = operands.find((operand) => operand instanceof View && operand.quantization) as View | undefined;
  if (first === undefined) return undefined;
  const kind = ({ dtype, quantization }: View): string => dtype + formatQuantization(quantization);
  const other = operands.find((operand) => operand instanceof View && kind(operand) !== kind(first)) as
    | View
    | undefined;
  if (moves && other === undefined) return first.quantization;
  const found = moves && other ? `${formatType(first)} and ${formatType(other)}` : formatType(first);
  throw new NodegradError("DTYPE_MISMATCH", where, `got ${found}. Get the values with cast("float32") first.`);
}
