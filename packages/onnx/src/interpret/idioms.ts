// Exporters take norms, attention and GELU apart into primitives. This finds them again in what the rules build, so that
// they get their own kernels and their short gradients.
import { knownElements, ops, sameShape, sizeOf, sumOp, type Value } from "@nodegrad/graph/internal";

function operandsOf(value: Value | undefined, op: string): readonly Value[] {
  return value?.op.name === op ? value.inputs : [];
}

/** For an op whose operands may come in either order. */
function eitherWay<T>(
  value: Value | undefined,
  op: string,
  match: (a: Value, b: Value) => T | undefined,
): T | undefined {
  const [a, b] = operandsOf(value, op);
  return a && (match(a, b) ?? match(b, a));
}

function numberIn(value: Value | undefined): number | undefined {
  const number = value && sizeOf(value.shape) === 1 ? knownElements(value)?.[0] : undefined;
  return typeof number === "number" ? number : undefined;
}

function isAbout(value: Value | undefined, wanted: number): boolean {
  return Math.fround(numberIn(value) ?? Number.NaN) === Math.fround(wanted);
}

/** x, and the constant that the value is x times. */
function scaledBy(value: Value): [x: Value, factor: number] {
  const [dividend, divisor] = operandsOf(value, "div");
  const factor = 1 / (numberIn(divisor) ?? Number.NaN);
  const found: [Value, number] | undefined = dividend
    ? [dividend, factor]
    : eitherWay(value, "mul", (x, by) => (numberIn(by) === undefined ? undefined : [x, numberIn(by) as number]));
  return found && Number.isFinite(found[1]) && sameShape(found[0].shape, value.shape) ? found : [value, 1];
}

/** x, if the value is its mean over the last axis. */
function averaged(value: Value | undefined): Value | undefined {
  const [total, count] = operandsOf(value, "div");
  const [x] = operandsOf(total, "sum");
  const axes = x && sumOp.attributesOf(total);
  return axes?.length === 1 && axes[0] === x.rank - 1 && numberIn(count) === x.shape.at(-1) ? x : undefined;
}

interface Norm {
  readonly x: Value;
  readonly epsilon: number;
  readonly centres: boolean;
  readonly weight?: Value;
  readonly bias?: Value;
}

/** c / √(mean(c²) + ε), where c is x or x - mean(x). */
function normIn(value: Value): Norm | undefined {
  const over = (c: Value | undefined, root: Value | undefined): Norm | undefined =>
    eitherWay(operandsOf(root, "sqrt")[0], "add", (mean, small) => {
      const [squared, epsilon] = [operandsOf(averaged(mean), "mul"), numberIn(small)];
      if (!c || squared[0] !== c || squared[1] !== c || epsilon === undefined || !sameShape(c.shape, value.shape))
        return undefined;
      const [x, centre] = operandsOf(c, "sub");
      return x && averaged(centre) === x ? { x, epsilon, centres: true } : { x: c, epsilon, centres: false };
    });
  const [dividend, divisor] = operandsOf(value, "div");
  return (
    over(dividend, divisor) ??
    eitherWay(value, "mul", (c, inverse) =>
      isAbout(operandsOf(inverse, "div")[0], 1) ? over(c, inverse.inputs[1]) : undefined,
    )
  );
}

/** x (1 + erf(x / √2)) / 2, with the half on x or on the whole. */
function geluIn(value: Value): Value | undefined {
  const [whole, outer] = scaledBy(value);
  return eitherWay(whole, "mul", (first, gate) =>
    eitherWay(gate, "add", (curve, one) => {
      const [argument] = operandsOf(curve, "erf");
      if (!argument || !isAbout(one, 1)) return undefined;
      const [x, slope] = scaledBy(argument);
      const [same, inner] = first === x ? [x, 1] : scaledBy(first);
      const isGelu = same === x && outer * inner === 0.5 && Math.abs(slope - Math.SQRT1_2) < 1e-7;
      return isGelu && sameShape(x.shape, value.shape) ? ops.gelu(x) : undefined;
    }),
  );
}

/** softmax(scale Q Kᵀ + bias) V, over heads. */
function attentionIn(value: Value): Value | undefined {
  const [weights, values] = value.rank > 2 ? operandsOf(value, "matmul") : [];
  const [scores] = operandsOf(weights, "softmax");
  if (!scores || weights.attributes !== weights.rank - 1 || `${value.attributes}` !== "false,false") return undefined;
  const over = (scaled: Value, scoreBias?: Value): Value | undefined => {
    const [product, scale] = scaledBy(scaled);
    const [query, keys] = `${product.attributes}` === "false,false" ? operandsOf(product, "matmul") : [];
    if (
      !query ||
      !sameShape(product.shape, scores.shape) ||
      !sameShape(scores.shape.slice(0, -1), value.shape.slice(0, -1))
    )
      return undefined;
    const key = ops.transpose(keys, -2, -1);
    return ops.attention("attention", { query, key, value: values, scale, scoreBias, causal: false, dropout: 0 });
  };
  return scores.rank > 2 ? (over(scores) ?? eitherWay(scores, "add", over)) : undefined;
}

export class Idioms {
  readonly #norms = new Map<Value, Norm>();

  /** The value, or the same from a composite op. */
  recognise(value: Value): Value {
    if (value.dtype !== "float32" || value.shape.includes(0)) return value;
    const norm = normIn(value) ?? this.#withAffine(value, "mul", "weight") ?? this.#withAffine(value, "add", "bias");
    if (norm === undefined) return attentionIn(value) ?? geluIn(value) ?? value;
    const { x, epsilon, centres, ...affine } = norm;
    const result = (centres ? ops.layerNorm : ops.rmsNorm)(x, x.shape.slice(-1), affine, epsilon);
    this.#norms.set(result, norm);
    return result;
  }

  #withAffine(value: Value, op: string, part: "weight" | "bias"): Norm | undefined {
    return eitherWay(value, op, (normed, vector) => {
      const norm = this.#norms.get(normed);
      const fits = norm && !norm[part] && !norm.bias && sameShape(vector.shape, normed.shape.slice(-1));
      return fits ? { ...norm, [part]: vector } : undefined;
    });
  }
}
