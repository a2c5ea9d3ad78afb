import { readFileSync } from "node:fs";
import { ops, recur } from "@nodegrad/graph/internal";
import { GRU, LSTM, Module, MultiheadAttention, scaledDotProductAttention, TransformerBlock } from "@nodegrad/layers";
import { parameter, Tensor, tensor, valueAndGrad, zeros } from "@nodegrad/tensor";
import { composeAll, configureExecution } from "@nodegrad/tensor/internal";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { expectClose } from "../../../test-support/expect.js";
import { TOLERANCES, WAYS } from "../../../test-support/reference.js";

const REFERENCES = JSON.parse(readFileSync(new URL("fixtures/sequences.json", import.meta.url), "utf8"));

/** PyTorch's RNN, which no layer offers, from the cell that imported models need. */
function plain(activation) {
  return Object.assign(new Module(), {
    weight_ih_l0: parameter(zeros([2, 3])),
    weight_hh_l0: parameter(zeros([2, 2])),
    bias_ih_l0: parameter(zeros([2])),
    bias_hh_l0: parameter(zeros([2])),
    forward(input, inputs) {
      const weights = [this.weight_ih_l0, this.weight_hh_l0, this.bias_ih_l0, this.bias_hh_l0];
      const operands = [input.transpose(0, 1), inputs.hidden.squeeze(1), inputs.lengths, ...weights];
      const [output, hidden] = composeAll("plain", operands, ([x, h, counts, inputWeight, hiddenWeight, ...biases]) => {
        const recurrence = { x, inputWeight, hiddenWeight, biases, state: [h], lengths: ops.cast(counts, "int32") };
        const result = recur({ kind: "plain", activation }, recurrence);
        return [result.output, ...result.state];
      });
      return { output: output.transpose(0, 1), hidden: hidden.unsqueeze(1) };
    },
  });
}

function product(options = {}) {
  const forward = (_, { query, key, value, ...masks }) =>
    scaledDotProductAttention(query, key, value, { ...masks, ...options });
  return [() => Object.assign(new Module(), { forward })];
}

const STACKED = { layers: 2, bidirectional: true };
const block = (options) => new TransformerBlock(4, 2, { feedForward: 6, dropout: 0, ...options });

/** A module's maker, and options for its `forward` beside the reference's tensors. */
const CASES = {
  LSTM: [() => new LSTM(3, 2)],
  "LSTM, one step": [() => new LSTM(3, 2)],
  "LSTM, no bias, lengths": [() => new LSTM(3, 2, { bias: false })],
  "LSTM, stacked, state, lengths": [() => new LSTM(3, 2, STACKED)],
  GRU: [() => new GRU(3, 2)],
  "GRU, no bias, bidirectional": [() => new GRU(3, 2, { bias: false, bidirectional: true })],
  "GRU, stacked, state, lengths": [() => new GRU(3, 2, STACKED)],
  "plain cell, tanh": [() => plain("tanh")],
  "plain cell, relu": [() => plain("relu")],
  attention: product(),
  "attention, matrices, scale": product({ scale: 0.25 }),
  "attention, keys shared by the heads": product(),
  "attention, causal": product({ causal: true }),
  "attention, a query with no key": product(),
  "attention, trained bias": product(),
  "attention, every mask": product({ causal: true }),
  "self-attention": [() => new MultiheadAttention(4, 2)],
  "self-attention, causal, no bias": [() => new MultiheadAttention(4, 2, { bias: false }), { causal: true }],
  "self-attention, a sample of padding": [() => new MultiheadAttention(4, 2)],
  "cross attention, masks": [() => new MultiheadAttention(4, 2)],
  "cross attention, own value": [() => new MultiheadAttention(4, 2)],
  "cross attention, other features": [() => new MultiheadAttention(4, 2, { keyFeatures: 3, valueFeatures: 2 })],
  block: [() => block()],
  "block, norm first, gelu, causal": [() => block({ normFirst: true, activation: "gelu", causal: true })],
  "block, no bias, epsilon, padding": [() => block({ bias: false, epsilon: 0.1 })],
};

test("every reference has a case", () => expect(Object.keys(CASES)).toEqual(Object.keys(REFERENCES)));

describe.each(WAYS)("$dtype, tuned $tuned, optimizer $optimize", ({ dtype, ...settings }) => {
  beforeAll(() => configureExecution(settings));
  afterAll(() => configureExecution());
  test.each(Object.keys(CASES))("%s", (name) => checkCase(CASES[name], REFERENCES[name], dtype));
});

const mapValues = (named, fn) => Object.fromEntries(Object.entries(named).map(([key, item]) => [key, fn(item, key)]));
const total = (named) => Object.values(named).reduce((a, b) => a.add(b));

function tensorsOf(encoded, dtype) {
  return mapValues(encoded, ({ data, shape, integer }) =>
    tensor(data, { shape, dtype: typeof data[0] === "boolean" ? "bool" : integer ? "int64" : dtype }),
  );
}

function setPath(model, path, value) {
  const keys = path.split(".");
  keys.slice(0, -1).reduce((owner, key) => owner[key], model)[keys.at(-1)] = value;
}

function checkCase([make, options], reference, dtype) {
  const [state, inputs, upstreams] = ["state", "inputs", "upstreams"].map((part) => tensorsOf(reference[part], dtype));
  const model = make().loadState(tensorsOf(reference.state, "float32"));
  expect([...model.parameters().keys()]).toEqual(Object.keys(state));
  if (dtype !== "float32") for (const [path, value] of Object.entries(state)) setPath(model, path, parameter(value));

  const variables = mapValues(reference.gradients, (_, key) => model.parameters().get(key) ?? inputs[key]);
  const forward = () => {
    const { x, ...others } = inputs;
    const result = model.forward(x, { ...others, ...options });
    return result instanceof Tensor ? { output: result } : result;
  };
  const gradientsOf = (terms) => () => valueAndGrad(variables, () => total(terms()))().grads;
  const gradients = gradientsOf(() => mapValues(forward(), (output, key) => output.mul(upstreams[key]).sum()));
  const secondGradients = gradientsOf(() => mapValues(gradients(), (gradient) => gradient.square().sum()));

  for (const [part, compute] of Object.entries({ outputs: forward, gradients, secondGradients })) {
    const actual = compute();
    expect(mapValues(actual, (value) => value.dtype)).toEqual(mapValues(reference[part], () => dtype));
    for (const [key, expected] of Object.entries(reference[part]))
      expectClose(actual[key], expected, TOLERANCES[dtype]);
  }
}
