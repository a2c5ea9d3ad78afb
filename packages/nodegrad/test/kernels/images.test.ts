import {
  avgPool2d,
  BatchNorm2d,
  concat,
  conv1d,
  conv2d,
  convTranspose2d,
  Dropout,
  groupNorm,
  maxPool2d,
  resize,
} from "nodegrad";
import { agree, withGradients } from "./agree.js";

/** A convolution whose images are at least as large as its window. */
function convolution({ integer, floats }, { batch, inputs, outputs, kernel, extra, ...options }) {
  const { groups = 1, dilation = [1, 1], padding } = options;
  const plane = kernel.map(
    (size, axis) => Math.max(dilation[axis] * (size - 1) + 1 - 2 * padding[axis], 1) + integer(0, extra),
  );
  return {
    inputs: [
      floats([batch, groups * inputs, ...plane]),
      floats([groups * outputs, inputs, ...kernel]),
      floats([groups * outputs]),
    ],
    run: withGradients((x, weight, bias) => conv2d(x, weight, { ...options, bias })),
    least: 1,
  };
}

const anyWindow = ({ pair }) => ({ kernel: pair(1, 5), stride: pair(1, 3), padding: pair(0, 3), dilation: pair(1, 2) });

agree("convolutions of any window, in any groups", 40, (draws, seed) => {
  const { integer, pick } = draws;
  const sizes = {
    batch: integer(1, 4),
    inputs: pick([1, 2, 3, 7, 20]),
    outputs: seed + 1,
    groups: pick([1, 1, 2, 3]),
    extra: 9,
  };
  return convolution(draws, { ...anyWindow(draws), ...sizes });
});

agree("depthwise convolutions", 24, (draws, seed) => {
  const { integer, pick } = draws;
  const sizes = {
    batch: integer(1, 3),
    inputs: 1,
    outputs: pick([1, 1, 1, 3]),
    groups: seed < 20 ? seed + 2 : integer(128, 200),
  };
  return convolution(draws, { ...anyWindow(draws), ...sizes, extra: seed % 5 === 0 ? 40 : 8 });
});

function winograd(draws, seed) {
  const { integer, pick, pair } = draws;
  const side = seed % 3 ? 3 : 5;
  const [inputs, outputs, extra] = [
    [integer(16, 33), integer(16, 33), 45],
    [integer(20, 70), 17 + seed, 14],
    [integer(100, 280), integer(65, 90), 5],
  ][seed % 8 === 0 ? 0 : seed % 8 === 7 ? 2 : 1];
  const settings = {
    batch: integer(3, 5),
    kernel: [side, side],
    padding: pair(side >> 1, side),
    groups: pick([1, 1, 2]),
  };
  return convolution(draws, { inputs, outputs, extra, ...settings });
}

agree("convolutions that Winograd's tiles suit", 24, winograd);

agree("an infinity or a NaN reaches no further than its windows", 8, (draws, seed) => {
  const { inputs, run } = winograd(draws, seed + 1);
  // A weight would also meet the padding's zeros, which the kernels may skip.
  return { inputs: inputs.with(0, draws.spoiled(inputs[0])), run, exact: true };
});

agree("pointwise convolutions, and those along a sequence", 6, ({ integer, floats }) => {
  const [inputs, outputs, kernel] = [integer(1, 40), integer(1, 40), integer(1, 6)];
  return {
    inputs: [
      floats([integer(1, 4), inputs, 3, integer(3, 9)]),
      floats([outputs, inputs, 1, 1]),
      floats([5, outputs, kernel]),
    ],
    run: withGradients((x, pointwise, along) => conv1d(conv2d(x, pointwise).flatten(2), along, { stride: 2 })),
  };
});

agree("transposed convolutions", 16, (draws) => {
  const { integer, pick, pair, floats } = draws;
  const { kernel, stride, dilation } = anyWindow(draws);
  const [groups, inputs, outputs] = [pick([1, 2, 5]), pick([1, 4, 19]), pick([1, 3, 18])];
  const options = {
    groups,
    stride,
    dilation,
    padding: pair(0, 1),
    outputPadding: stride.map((size) => integer(0, size - 1)),
  };
  return {
    inputs: [
      floats([integer(1, 3), groups * inputs, ...pair(3, 7)]),
      floats([groups * inputs, outputs, ...kernel]),
      floats([groups * outputs]),
    ],
    run: withGradients((x, weight, bias) => convTranspose2d(x, weight, { ...options, bias })),
  };
});

agree("pooling, with ties", 20, ({ integer, pair, flip, integers }, seed) => {
  const kernel = pair(1, 4);
  const options = { stride: pair(1, 3), padding: kernel.map((size) => integer(0, size >> 1)), ceilMode: flip() };
  const [dilation, countIncludePad] = [pair(1, 2), flip()];
  return {
    inputs: [integers([integer(1, 3), seed + 1, ...pair(7, 12)], -3, 3, "float32")],
    run: withGradients((x) => [
      maxPool2d(x, kernel, { ...options, dilation }),
      avgPool2d(x, kernel, { ...options, countIncludePad }),
    ]),
  };
});

agree("pooling keeps infinities and NaN", 3, ({ floats, spoiled }, seed) => ({
  inputs: [spoiled(floats([2, 5, 6, 6]), [Number.NaN, Infinity, -Infinity][seed])],
  run: ([x]) => [maxPool2d(x, 3, { stride: 2, padding: 1 }), maxPool2d(x, 1), avgPool2d(x, 2)],
  exact: true,
}));

agree("an empty batch", 1, ({ floats }) => ({
  inputs: [floats([0, 3, 6, 6]), floats([4, 3, 3, 3])],
  run: withGradients((x, weight) => maxPool2d(conv2d(x, weight), 2)),
}));

agree("the ops between convolutions, in their layout", 24, ({ integer, pick, pair, floats }) => {
  const channels = 2 * integer(1, 11);
  const [norm, dropout] = [new BatchNorm2d(channels), new Dropout(0.3)];
  const OPS = [
    (y) => norm.forward(y).relu(),
    (y, scale) => groupNorm(y, 2, { weight: scale, bias: scale.neg() }).tanh(),
    (y) => groupNorm(y, channels),
    (y) => dropout.forward(y),
    (y) => y.mul(y.mean([2, 3], { keepDims: true }).sigmoid()),
    (y) => resize(y, { scale: 2 }),
    (y) => resize(y, { size: [5, 6], mode: "linear" }),
    (y) => concat([y.narrow(1, 1, channels - 1), y.narrow(1, 0, 1).abs()], 1),
    (y) => y.transpose(2, 3),
    (y) => y.flatten(1).sin().reshape(y.shape),
    (y) => y.add(y.sum(1, { keepDims: true }).mul(0.1)),
    (y) => y.permute([0, 2, 3, 1]).softmax(-1).permute([0, 3, 1, 2]),
  ];
  const steps = [0, 1, 2].map(() => pick(OPS));
  return {
    inputs: [
      floats([integer(2, 4), 3, ...pair(5, 11)]),
      floats([channels, 3, 3, 3]),
      floats([channels], 0.5, 1),
      floats([4, channels, 2, 2]),
    ],
    run: withGradients((x, first, scale, last) =>
      conv2d(
        steps.reduce((y, step) => step(y, scale), conv2d(x, first)),
        last,
      ),
    ),
    least: 1,
  };
});
