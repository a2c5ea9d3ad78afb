import {
  BatchNorm1d,
  crossEntropy,
  GRU,
  LSTM,
  layerNorm,
  rmsNorm,
  scaledDotProductAttention,
  valueAndGrad,
  where,
} from "nodegrad";
import { agree, withGradients } from "./agree.js";

agree("layer and RMS norm, at every remainder", 20, ({ integer, floats, flip }, seed) => {
  const shape = seed % 5 === 4 ? [3, integer(20, 400)] : [seed + 3 + 64 * (seed % 3)];
  const [hasWeight, hasBias] = [flip(), flip()];
  const fn = (x, scale, shift) => {
    const [weight, bias] = [hasWeight ? scale : undefined, hasBias ? shift : undefined];
    return [layerNorm(x, shape, { weight, bias }).mul(x).add(x), rmsNorm(x, shape, { weight })];
  };
  return {
    inputs: [floats([integer(1, 3), integer(1, 90), ...shape]), floats(shape), floats(shape)],
    run: withGradients(fn),
    least: 1,
  };
});

agree("norms keep a NaN or an infinity to its own row or channel", 4, ({ floats, spoiled }) => {
  const norm = new BatchNorm1d(21);
  return { inputs: [spoiled(floats([30, 21]))], run: withGradients((x) => [layerNorm(x, 21), norm.forward(x)]) };
});

agree("moments, at every remainder", 12, ({ integer, floats }, seed) => ({
  inputs: [floats([integer(1, 2), integer(8, 700), 4 + 7 * seed], 1, 1000)],
  run: ([x]) => [
    x.mean(1),
    x
      .sub(x.mean(1, { keepDims: true }))
      .square()
      .sum(1),
  ],
}));

agree("attention, with any masks", 40, ({ integer, pick, flip, floats, bools, integers, next }, seed) => {
  const [batch, groups, perGroup] = [integer(1, 2), integer(1, 2), pick([1, 1, 2])];
  const queries = seed % 4 ? seed + 1 : integer(60, 270);
  const keys = seed % 3 ? queries : integer(1, 200);
  const [size, valueSize] = [integer(1, 40), integer(1, 70)];
  const scores = [batch, groups * perGroup, queries, keys];
  const sometimes = (make) => (next() < 0.3 ? make() : undefined);
  const options = {
    causal: flip(),
    dropout: pick([0, 0, 0.3]),
    window: sometimes(() => integer(1, 90)),
    segments: queries === keys ? sometimes(() => integers([batch, keys], 0, 40).greater(39).cumsum(1)) : undefined,
    keyIsPadding: sometimes(() => bools([batch, keys], pick([0.3, 1]))),
    mayAttend: sometimes(() =>
      bools(
        scores.map((length) => (flip() ? length : 1)),
        0.7,
      ),
    ),
  };
  const bias = sometimes(() => floats(scores.map((length, axis) => (axis > 1 || flip() ? length : 1))));
  return {
    inputs: [
      floats([batch, queries, groups * perGroup, size]),
      floats([batch, groups, keys, size]),
      floats([batch, groups, keys, valueSize]),
      ...(bias ? [bias] : []),
    ],
    run: withGradients((q, k, v, scoreBias) =>
      scaledDotProductAttention(q.transpose(1, 2), k, v, { ...options, scoreBias }),
    ),
    least: 1,
  };
});

agree("attention with no heads, with shared keys, and with no keys", 3, ({ floats }, seed) => ({
  inputs: [
    [
      [9, 4],
      [7, 4],
    ],
    [
      [3, 9, 4],
      [7, 4],
    ],
    [
      [2, 9, 4],
      [2, 0, 4],
    ],
  ][seed].map((shape) => floats(shape)),
  run: withGradients((q, k) => scaledDotProductAttention(q, k, k)),
}));

agree("attention under a mask of the lowest float", 1, ({ floats, bools }) => {
  const scoreBias = where(bools([2, 1, 70, 1]), -3e38, floats([70, 70]));
  return {
    inputs: [0, 1, 2].map(() => floats([2, 2, 70, 8])),
    run: withGradients((...qkv) => scaledDotProductAttention(...qkv, { scoreBias })),
  };
});

agree("attention keeps a NaN", 3, ({ floats, spoiled }, seed) => {
  const inputs = [0, 1, 2].map(() => floats([2, 2, 70, 8]));
  return {
    inputs: inputs.with(seed, spoiled(inputs[seed], Number.NaN)),
    run: withGradients(scaledDotProductAttention),
  };
});

agree("cross-entropy", 24, ({ integer, pick, flip, floats, integers, spoiled }, seed) => {
  const classes = seed < 20 ? seed + 2 : integer(1000, 3000);
  const positions = [integer(1, 30), ...(seed % 3 ? [] : [integer(1, 4), 3])];
  const labels = integers(positions, 0, classes - 1, pick(["int32", "int64"]));
  const options = {
    ignoreIndex: 1,
    labelSmoothing: pick([0, 0.2]),
    weight: flip() ? floats([classes], 0.5, 1) : undefined,
    reduction: pick(["mean", "none"]),
  };
  const logits = floats(positions.toSpliced(1, 0, classes), 6);
  return {
    inputs: [seed % 4 === 1 ? spoiled(logits) : logits],
    run: withGradients((x) => crossEntropy(x, labels, options)),
  };
});

agree("LSTMs and GRUs", 20, ({ integer, flip, floats, integers, spoiled }, seed) => {
  const [batch, steps, features] = [seed % 7 ? integer(1, 9) : integer(49, 60), integer(1, 5), integer(1, 9)];
  const size = seed < 18 ? 2 * seed + (seed % 3) + 1 : integer(90, 280);
  const bidirectional = flip();
  const model = new (seed % 2 ? LSTM : GRU)(features, size, { bidirectional, bias: flip() });
  const lengths = flip() ? integers([batch], 1, steps) : undefined;
  const results = (x, hidden, cell) =>
    Object.values(model.forward(x, { lengths, hidden, ...(seed % 2 ? { cell } : {}) }));
  const ofWeights = valueAndGrad(model, (inputs) =>
    results(...inputs)
      .at(seed % 3 ? 0 : -1)
      .sin()
      .sum(),
  );
  const x = floats([batch, steps, features]);
  return {
    inputs: [
      seed % 5 === 4 && !lengths ? spoiled(x, Number.NaN) : x,
      ...[0, 1].map(() => floats([batch, bidirectional ? 2 : 1, size])),
    ],
    run: (inputs) => [...withGradients(results)(inputs), ...ofWeights(inputs).grads.values()],
    least: 1,
  };
});
