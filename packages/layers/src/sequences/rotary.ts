import { checkOptions, invalidArgument, wholeNumber } from "@nodegrad/base/internal";
import { constant, formatShape, shapeMismatch } from "@nodegrad/graph/internal";
import { arange, concat, type Tensor, where } from "@nodegrad/tensor";
import { asOneGraph, compose, viewOf } from "@nodegrad/tensor/internal";
import { positiveNumber } from "../arguments.js";
import { Module } from "../module/module.js";
import { checkScaling, frequenciesOf, magnitudeOf, type RotaryScaling } from "./rotary-scalings.js";

export interface RotaryOptions {
  /** Pair i turns by position × base^(-2i / features). Default 10000. */
  readonly base?: number;
  /** For a model that was stretched to longer sequences. */
  readonly scaling?: RotaryScaling;
}

const WHERE = "RotaryEmbedding";

/**
 * Turns the first `features` of each head by angles that grow with the position. Feature i is paired with feature
 * i + features / 2, as in transformers. It has no parameters.
 *
 * @example new RotaryEmbedding(64, { base: 500_000 }).forward(query) // [batch, heads, positions, 64]
 */
export class RotaryEmbedding extends Module {
  readonly features: number;
  readonly base: number;
  readonly scaling: RotaryScaling | undefined;

  constructor(features: number, options: RotaryOptions = {}) {
    super();
    checkOptions(WHERE, options, ["base", "scaling"]);
    if (wholeNumber(WHERE, "features", features, 2) % 2 !== 0)
      throw invalidArgument(WHERE, "features", "even", features);
    this.features = features;
    this.base = positiveNumber(WHERE, "base", options.base ?? 10_000);
    this.scaling = options.scaling && checkScaling(WHERE, options.scaling, features);
  }

  /** `positions` are integers [batch, positions] or [positions]. Default: 0, 1, 2 and so on. */
  forward(x: Tensor, positions?: Tensor): Tensor {
    const [{ shape }, { features }] = [viewOf(x, WHERE), this];
    const size = shape.length === 4 ? x.shape[3] : 0;
    if (size < features) {
      const problem = `the input is ${formatShape(shape)}, but must be [batch, heads, positions, ${features} or more].`;
      throw shapeMismatch(WHERE, problem);
    }
    return asOneGraph(WHERE, () => {
      const places = (positions ?? arange(x.dim(2), { dtype: "int32", device: x.device })).cast("float32");
      const angles = places.reshape([-1, 1, x.dim(2), 1]).mul(this.frequencies(places));
      const [cos, sin] = [angles.cos(), angles.sin()].map((wave) => wave.mul(magnitudeOf(this.scaling)).cast(x.dtype));
      const [a, b] = [0, 1].map((half) => x.narrow(3, (half * features) / 2, features / 2));
      const rest = size > features ? [x.narrow(3, features, size - features)] : [];
      return concat([a.mul(cos).sub(b.mul(sin)), b.mul(cos).add(a.mul(sin)), ...rest], 3);
    });
  }

  /** Two scalings depend on the last position. */
  private frequencies(places: Tensor): Tensor {
    const { features, base, scaling } = this;
    // As constants they are equal in every layer, so the waves are computed once.
    const vector = (values: readonly number[]): Tensor =>
      compose(WHERE, [], values, () => constant(values, { shape: [values.length], dtype: "float32" }), {
        device: places.device,
      });
    const usual = vector(frequenciesOf(features, base, scaling));
    if (scaling?.type === "longrope") {
      const long = frequenciesOf(features, base, { ...scaling, shortFactors: scaling.longFactors });
      return where(places.max().greaterEqual(scaling.originalLength), vector(long), usual);
    }
    if (scaling?.type !== "dynamic") return usual;
    const { factor, originalLength } = scaling;
    const stretch = places.max().add(1).div(originalLength).maximum(1).sub(1).mul(factor).add(1);
    const powers = Array.from({ length: features / 2 }, (_, pair) => (-2 * pair) / Math.max(features - 2, 1));
    return usual.mul(stretch.log().mul(vector(powers)).exp());
  }
}
