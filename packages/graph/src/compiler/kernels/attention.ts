import { type Backward, namedInputs } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { broadcastTo, permute, reshape } from "../../ops/movement/reshape.js";
import { type AttentionAttributes, shapeOfScores } from "../../ops/networks/attention.js";
import { alongBatchAndKeys, joinMasks } from "../../ops/networks/attention-masks.js";
import type { CachedAttention } from "../../ops/networks/cached-attention.js";
import { dropoutThreshold } from "../../ops/networks/dropout.js";
import { sum, sumTo } from "../../ops/reductions/reduce.js";
import { type Dim, hintOf } from "../../types/dim.js";
import { hintedCount, type Shape, sizeOf } from "../../types/shape.js";
import type { Composites } from "../passes/decompose.js";
import { Call, floats, MOST_RANK } from "./call.js";
import { denseStrides } from "./views.js";

/** As in c/networks/attention.h. */
const [MOST_SIZE, QUERIES] = [512, 64];
/** The gradient has a task for each head. With fewer heads than this, each is divided. */
const LEAST_TASKS = 8;

/** Results are stored with the positions before the heads, as the next layer wants them. */
class HeadsLayout {
  readonly #order: readonly number[];
  readonly stored: Shape;
  /** The offset and the strides of the view that the kernel writes. */
  readonly words: readonly Dim[];

  constructor(shape: Shape) {
    const axes = [...shape.keys()].toSpliced(-2, 1).toSpliced(1, 0, shape.length - 2);
    this.#order = axes.map((_, axis) => axes.indexOf(axis));
    this.stored = axes.map((axis) => shape[axis]);
    this.words = [0, ...this.#order.map((axis) => denseStrides(this.stored)[axis])];
  }

  restore(data: Value): Value {
    return permute(data, this.#order);
  }
}

/** The start of both calls, and the shapes of the query, key and value with every leading axis. */
function attentionCall(
  [query, key, value, ...rest]: readonly Value[],
  settings: AttentionAttributes,
): { call: Call; shapes: Shape[] } | undefined {
  const { causal, window = 0, scale, dropout, names } = settings;
  const { counter, segments, ...masks } = namedInputs(names, rest);
  const own = shapeOfScores("attention", query, key, value);
  const sizes = [query, value].map(({ shape }) => shape[shape.length - 1]);
  if (own.length > MOST_RANK || sizes.some((size) => typeof size !== "number" || size > MOST_SIZE)) return undefined;
  // Dropout draws for each entry of axis 0, which the kernel takes to be a sample.
  if (counter && own.length === 2) return undefined;
  const scores = own.length === 2 ? [1, ...own] : own;
  const shapes = [query, key, value].map(({ shape }) => [...scores.slice(0, -2), ...shape.slice(-2)]);
  const bias = joinMasks({ causal: false, ...masks }, query, own);
  const call = new Call()
    .shape(scores)
    .sizes(...sizes)
    .number(scale)
    .flags(causal)
    .sizes(Math.min(window, 2 ** 30));
  for (const [at, x] of [query, key, value].entries()) call.view(broadcastTo(x, shapes[at]), "rows");
  call.optionalView(bias && broadcastTo(bias, scores), "any");
  call.optionalView(
    segments && broadcastTo(alongBatchAndKeys("attention", "segments", segments, own), scores.with(-2, 1)),
    "rows",
  );
  call.flags(counter !== undefined);
  if (counter)
    call
      .sizes(dropoutThreshold(dropout))
      .number(dropout < 1 ? 1 / (1 - dropout) : 0)
      .sizes(counter.shape[0])
      .inputs(counter);
  return { call, shapes };
}

function attend(
  inputs: readonly Value[],
  settings: AttentionAttributes,
): [output: Value, statistics: Value] | undefined {
  const { call, shapes } = attentionCall(inputs, settings) ?? {};
  if (!call || !shapes) return undefined;
  const shape = shapes[0].with(-1, shapes[2][shapes[2].length - 1]);
  const layout = new HeadsLayout(shape);
  const statistics = floats([sizeOf(shape.slice(0, -2)), 2, shape[shape.length - 2]]);
  const results = call.sizes(...layout.words).run("attention", [floats(layout.stored), statistics]);
  return [layout.restore(results[0]), results[1]];
}

export const ATTENTION: Composites = {
  attention: ({ inputs, attributes, results = [] }) => {
    const output = attend(inputs, attributes as AttentionAttributes)?.[0];
    return output && [reshape(output, results[0].shape)];
  },
  cachedAttention: ({ inputs, attributes }) => {
    const [[query, fresh, cache], { scale, window }] = [inputs, attributes as CachedAttention];
    const [batch, heads, size] = query.shape;
    return new Call()
      .sizes(batch, heads, fresh.shape[2], size, cache.shape[0], window)
      .number(scale)
      .inputs(...inputs.slice(0, 5))
      .optional(inputs.at(5))
      .run("cachedAttention", [floats(query.shape)]);
  },
  attentionBackward: ({ inputs, attributes }) => {
    const { forward, wanted } = attributes as Backward<AttentionAttributes>;
    const own = inputs.slice(0, wanted.length);
    const [results, { call, shapes } = {}] = [attend(own, forward), attentionCall(own, forward)];
    if (!results || !call || !shapes) return undefined;
    const [output, statistics] = results;
    const tiles = Math.ceil(hintOf(output.shape[output.rank - 2]) / QUERIES);
    const parts = Math.min(Math.ceil(LEAST_TASKS / hintedCount(output.shape.slice(0, -2))), Math.ceil(tiles / 2));
    const layouts = shapes.map((shape) => new HeadsLayout(shape));
    // Of the optional inputs, only the bias can have a gradient.
    const bias = own.find((_, at) => at >= 3 && wanted[at]);
    const types = layouts.map(({ stored }, at) => floats([at === 0 ? 1 : parts, ...stored]));
    const gradients = call
      .sizes(parts)
      .view(output, "rows")
      .inputs(statistics)
      .view(reshape(inputs[inputs.length - 1], output.shape), "rows")
      .sizes(...layouts.flatMap(({ words }) => words))
      .flags(bias !== undefined)
      .run("attentionBackward", bias ? [...types, floats(shapes[0].with(-1, shapes[1][output.rank - 2]))] : types);
    return [
      ...layouts.flatMap((layout, at) =>
        wanted[at] ? [sumTo(layout.restore(sum(gradients[at], 0)), own[at].shape)] : [],
      ),
      ...(bias ? [sumTo(gradients[3], bias.shape)] : []),
    ];
  },
};
