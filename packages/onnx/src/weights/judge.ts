import { Role } from "./roles.js";
import { isSinusoidal, isUniform, longAxes, looksLikeMask, peaksAtOne, type Values } from "./values.js";

// Few ONNX files say what was trained. Otherwise this is judged from a float constant's uses, its name and its values.

export interface Candidate extends Values {
  readonly name: string;
  readonly roles: number;
  /** The exporter's word on whether it was a parameter. */
  readonly declared: boolean | undefined;
  /** Unless its name is generated, it was a parameter or a buffer of a module. */
  readonly isState: boolean;
  /** It was a literal in the model's code, in a file that keeps its weights elsewhere. */
  readonly isLiteral: boolean;
  /** It belongs to a quantized tensor. */
  readonly isQuantization: boolean;
}

/** Names that exporters make up. */
const GENERATED = /^\d+$|::|^\/|^_?(val?|tmp|temp|t)_+\d|const|^p2o\.|^auto[._]|^scalar_tensor|_output_\d/i;
/** These three are for the last part of a path. */
const WEIGHT_NAME = /^(weights?|bias|gamma|beta|kernel|[wb](_?\d+)?|logit_(scale|bias)|(in|out)_proj_(weight|bias))$/i;
const OTHER_NAME =
  /(^|_)(mean|std|stdd?ev|var|variance|eps|epsilon|masks?|inv_freq|freqs|cos|sin|anchors?|grid|window|alibi|slopes)(_?\d+|_cached?)?$/i;
/** The fixed matrices of a spectrogram. */
const FILTER_NAME = /^(fb|dct_mat|filter_?banks?|mel_(basis|filters?)|(forward|inverse)_basis)$/i;

export function isGenerated(name: string): boolean {
  return GENERATED.test(name);
}

/** What PyTorch's TorchScript exporter calls a tensor that was no part of the module's state. */
export function isTracedLiteral(name: string): boolean {
  return /Constant(_\d+)?_output_\d/.test(name);
}

export function lastPartOf(name: string): string {
  return name.replace(/:\d+$/, "").split(/[./]/).at(-1) ?? "";
}

/** Both a fixed table and a learned one go by this name. */
export function namesPositions(name: string): boolean {
  return /(^|_)pe(_?\d+|_cached?)?$/i.test(lastPartOf(name));
}

export function isWeight(candidate: Candidate): boolean {
  const { name, roles, shape, count, isLiteral } = candidate;
  if (count === 0 || candidate.isQuantization) return false;
  // Even if it was a parameter: no file tells which were frozen, but one that is still exact was never trained.
  if (!(roles & Role.weight) && isSinusoidal(candidate)) return false;
  if (candidate.declared !== undefined) return candidate.declared && roles !== Role.statistic;
  const [last, isAnonymous] = [lastPartOf(name), isLiteral || isGenerated(name)];
  if (roles & Role.weight) return !(isLiteral && isTracedLiteral(name)) && !FILTER_NAME.test(last);
  if (roles & Role.affine) return !isAnonymous || WEIGHT_NAME.test(last) || !isUniform(candidate);
  if (!(roles & (Role.operand | Role.standardizer)) || OTHER_NAME.test(last) || looksLikeMask(candidate)) return false;
  if (WEIGHT_NAME.test(last)) return true;
  if (isInputStatistic(candidate, isAnonymous) || (namesPositions(name) && peaksAtOne(candidate))) return false;
  if (isLiteral || (isAnonymous && !(roles & Role.operand))) return false;
  const isInModule = !isAnonymous && (candidate.isState || name.includes("."));
  if (count === 1) return isInModule || (shape.length > 0 && (roles & Role.bias) !== 0);
  // A fresh scale or shift is uniform along its channels. A uniform block without a name is padding or a mask.
  return !isAnonymous || longAxes(candidate).length === 1 || !isUniform(candidate);
}

/** An input is standardized by what is subtracted or divided by, or by a nameless number for each feature. */
function isInputStatistic(candidate: Candidate, isAnonymous: boolean): boolean {
  if (candidate.roles & Role.standardizesInput) return true;
  const isPerFeature = longAxes(candidate).length === 1 && !isUniform(candidate);
  return (candidate.roles & Role.preparesInput) !== 0 && isAnonymous && isPerFeature;
}
