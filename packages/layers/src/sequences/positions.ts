import { checkOptions, invalidArgument, wholeNumber } from "@nodegrad/base/internal";
import { checkDType, isDim, isFloat, ops } from "@nodegrad/graph/internal";
import type { CreationOptions, Dim, Tensor } from "@nodegrad/tensor";
import { compose, deviceOrDefault } from "@nodegrad/tensor/internal";

const WHERE = "sinusoidalPositions";

/**
 * The original transformer's table, [length, features]: position p has sin(p / 10000^(2i / features)) as feature 2i,
 * and the cosine as feature 2i + 1. Pass `x.dim(1)` as the length, and an export takes any length.
 *
 * @example x.add(sinusoidalPositions(x.dim(1), 64, { device: x.device }))
 */
export function sinusoidalPositions(length: Dim, features: number, options: CreationOptions = {}): Tensor {
  if (!isDim(length)) throw invalidArgument(WHERE, "the length", "a whole number from 0", length);
  wholeNumber(WHERE, "features", features, 1);
  checkOptions(WHERE, options, ["dtype", "device"]);
  const dtype = checkDType(WHERE, options.dtype ?? "float32");
  if (!isFloat(dtype)) throw invalidArgument(WHERE, "dtype", "floating point", dtype);
  const device = deviceOrDefault(WHERE, options.device);
  return compose(WHERE, [], [length, features, dtype], () => ops.sinusoidalPositions(length, features, dtype), {
    device,
  });
}
