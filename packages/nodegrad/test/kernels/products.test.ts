import { embedding, gelu, linear, resize } from "nodegrad";
import { agree, withGradients } from "./agree.js";

const turned = (x, isTurned) => (isTurned ? x.transpose(-2, -1) : x);

agree("products at every remainder of a tile", 24, ({ integer, flip, floats }, seed) => {
  const cases = [1, 2, 3].map((at) => ({
    rows: ((3 * seed + at) % 17) + 1,
    depth: integer(1, 40),
    columns: 3 * seed + at,
    turns: [flip(), flip()],
  }));
  return {
    inputs: cases.flatMap(({ rows, depth, columns, turns }) => [
      floats(turns[0] ? [depth, rows] : [rows, depth]),
      floats(turns[1] ? [columns, depth] : [depth, columns]),
    ]),
    run: withGradients((...xs) =>
      cases.map(({ turns }, at) => turned(xs[2 * at], turns[0]).matmul(turned(xs[2 * at + 1], turns[1]))),
    ),
    least: 1,
  };
});

agree("linear layers that take several blocks or parts", 9, ({ integer, floats }, seed) => {
  const [rows, inputs, outputs] = [0, 1, 2].map((at) =>
    at === seed % 3 ? integer(600, 2300) : integer(1, seed < 3 ? 12 : 110),
  );
  return {
    inputs: [floats([rows, inputs]), floats([outputs, inputs]), floats([outputs])],
    run: withGradients(linear),
    least: 1,
  };
});

agree("a few rows by a large matrix", 12, ({ integer, flip, floats }, seed) => {
  const [depth, columns, isTurned] = [integer(260, 330), 256 + 3 * seed, seed % 3 === 0];
  const stack = seed > 2 && flip() ? [2] : [];
  return {
    inputs: [
      floats([...stack, Math.max(seed, 1), depth]),
      floats([...stack, ...(isTurned ? [columns, depth] : [depth, columns])]),
      floats([columns]),
    ],
    run: withGradients((a, b, bias) => a.matmul(turned(b, isTurned)).add(bias).relu()),
    least: 1,
  };
});

agree("products with what follows them", 12, ({ integer, floats }, seed) => {
  const [rows, inputs, outputs] = [2 * integer(1, 70), integer(1, seed % 4 ? 60 : 1200), integer(120, 200)];
  const shape = [2, rows / 2, outputs];
  return {
    inputs: [
      floats([2, rows / 2, inputs]),
      floats([outputs, inputs], 0.2),
      floats([outputs]),
      floats(shape),
      floats([outputs, outputs], 0.2),
    ],
    run: withGradients((x, weight, bias, other, second) => {
      const y = linear(x, weight, bias);
      const next = [() => y.relu(), () => gelu(y), () => y.mul(bias).add(other)][seed % 3]();
      return [linear(next, second).add(other), ...(seed % 2 ? [y.greater(100).cast("float32").add(y)] : [])];
    }),
    least: 1,
  };
});

agree("stacks that are permuted, sliced and broadcast", 16, ({ integer, pick, floats, next }) => {
  const shuffled = () =>
    [0, 1, 2, 3]
      .map((axis) => [axis, next()])
      .sort((a, b) => a[1] - b[1])
      .map(([axis]) => axis);
  const [stack, heads, rows, depth, columns] = [3, 3, 20, 20, 40].map((most) => integer(1, most));
  const orders = [shuffled(), shuffled()];
  const shapes = [
    [stack, heads, rows + 2, depth],
    [pick([1, stack]), heads, depth, columns],
  ];
  return {
    inputs: shapes.map((shape, at) => floats(shape.map((_, axis) => shape[orders[at].indexOf(axis)]))),
    run: withGradients((a, b) => a.permute(orders[0]).narrow(2, 1, rows).matmul(b.permute(orders[1]))),
    least: 1,
  };
});

agree("an infinity or a NaN reaches its own row or column", 6, ({ integer, floats, spoiled }, seed) => {
  const inputs = [floats([integer(2, 30), 19]), floats([19, integer(2, 70)])];
  return {
    inputs: inputs.with(seed % 2, spoiled(inputs[seed % 2])),
    run: withGradients((a, b) => a.matmul(b)),
    exact: true,
  };
});

agree("empty products", 3, ({ floats }, seed) => {
  const [rows, inputs, outputs] = [4, 3, 5].with(seed, 0);
  return { inputs: [floats([rows, inputs]), floats([outputs, inputs]), floats([outputs])], run: withGradients(linear) };
});

agree("products of bfloat16s", 12, ({ integer, flip, floats }, seed) => {
  const [rows, depth, columns, turns] = [
    integer(1, 60),
    integer(1, seed < 2 ? 1500 : 70),
    integer(1, 90),
    [flip(), flip()],
  ];
  const rounded = (x) => x.cast("bfloat16").cast("float32");
  return {
    inputs: [floats(turns[0] ? [depth, rows] : [rows, depth]), floats(turns[1] ? [columns, depth] : [depth, columns])],
    run: ([a, b]) => [rounded(a), rounded(turned(a, turns[0])).matmul(rounded(turned(b, turns[1])))],
    // The library for AVX2 composes that instruction from others.
    library: ({ name }) => (name === "avx2" ? { hasBfloat16: true } : {}),
    least: 1,
  };
});

agree("the gradients of embeddings and of other selections", 10, ({ integer, integers, floats, pick }, seed) => {
  const [height, width] = [pick([3, 50, 3000]), integer(1, 50)];
  const ids = integers([integer(1, 6), integer(1, 40)], 0, height - 1, pick(["int32", "int64"]));
  const fn = (table, images) => [
    embedding(ids, table),
    table.transpose(0, 1).indexSelect(1, ids),
    resize(images, { size: [9, 4], mode: seed % 2 ? "linear" : "nearest" }),
  ];
  return { inputs: [floats([height, width]), floats([2, integer(1, 20), 5, 7])], run: withGradients(fn) };
});
