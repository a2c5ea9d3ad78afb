import type { Network } from "../network.js";
import { Role } from "./roles.js";
import { isUniform, looksLikeMask, type Values } from "./values.js";

// tf2onnx keeps TensorFlow's names, which tell a variable from a number in the model's code. But of equal constants it
// keeps one, under the name of any of them.

const VARIABLE = /\/ReadVariableOp(_\d+)?(\/resource)?(:\d+)?$/;
/** TensorFlow names a literal after the argument that it is. */
const ARGUMENT =
  /\/(x|y|Const(_\d+)?|MatMul(_\d+)?\/[ab]|(Conv2D|convolution)(_\d+)?\/filter|GatherV2(_\d+)?\/params)(:\d+)?$/;
/** What is left of Keras's preprocessing layers. */
const PREPROCESSING = /(^|\/)(normalization|rescaling)(_\d+)*\//;
/** A tensor that a SavedModel's function captured. */
const CAPTURE = /\/input\/_\d+(:\d+)?$/;

export function isFromTensorFlow({ model }: Network): boolean {
  return model.producerName === "tf2onnx" || model.producerName === "keras2onnx";
}

/** Gives whether a constant was a variable, where its name tells. */
export function variablesIn(network: Network): (name: string, roles: number, values: Values) => boolean | undefined {
  if (!isFromTensorFlow(network)) return () => undefined;
  // In a graph that was frozen before it was converted, variables look like literals.
  const namesVariables = [...network.constants.keys()].some((name) => VARIABLE.test(name));
  return (name, roles, values) => {
    const isLayers = (roles & (Role.weight | Role.affine)) !== 0;
    if (VARIABLE.test(name)) {
      if (isLayers) return true;
      const isOperand = (roles & (Role.operand | Role.standardizer)) !== 0;
      return isOperand && !(roles & Role.standardizesInput) && !looksLikeMask(values);
    }
    if (!isLayers && PREPROCESSING.test(name)) return false;
    if (namesVariables && CAPTURE.test(name) && !isLayers && !(roles & (Role.bias | Role.carried))) return false;
    const mayHoldVariable = values.count > 1 && (isLayers || roles & Role.bias) && isUniform(values);
    return namesVariables && ARGUMENT.test(name) && !mayHoldVariable ? false : undefined;
  };
}

/** The layer that a node or a constant is named after. */
export function layerOf(name: string): string {
  return name.replace(/\/[^/]*\/ReadVariableOp.*$|\/[^/]*$/, "");
}
