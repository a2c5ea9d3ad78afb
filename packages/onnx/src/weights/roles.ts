import { DTYPES } from "@nodegrad/graph/internal";
import type { NodeProto } from "onnx-buf";
import { attributeOf, isConstant, nodesWithin, subgraphsOf } from "../file/protos.js";
import { dtypeOf } from "../file/tensors.js";
import type { Network } from "../network.js";
import type { Place } from "./copies.js";
import { flowOf, MOVES, passagesOf } from "./flow.js";

/** What a use says about a constant. They combine as bits. A shape, a bound or a scale factor has none. */
export const Role = {
  /** A place that exists for weights, such as a convolution's kernel. */
  weight: 1,
  /** A norm's scale or shift, which exporters fill with ones and zeros if it has none. */
  affine: 2,
  /** It is combined with activations, as biases are, but also masks and epsilons. */
  operand: 4,
  /** It is added to a product. */
  bias: 8,
  /** It is subtracted or divided by, as in the standardizing of an input. */
  standardizer: 16,
  statistic: 32,
  /** It shifts or scales an input of the model. */
  preparesInput: 64,
  /** It does so as a mean or a deviation does. */
  standardizesInput: 128,
  /** It reaches its use as an input of a `Loop` or a `Scan`. */
  carried: 256,
} as const;

const { weight: W, affine: A, operand: O, standardizer: S, statistic } = Role;
const TRAINABLE = W | A | O | S;

/** By op, in any domain: the role of each input. For `VARIADIC` ops the first is that of all. */
const SLOTS: ReadonlyMap<string, readonly number[]> = new Map(
  Object.entries({
    Add: [O, O],
    Attention: [0, W, W],
    BatchNormalization: [0, A, A, statistic, statistic],
    BiasAdd: [0, W],
    BiasDropout: [0, W],
    BiasGelu: [0, W],
    BiasSplitGelu: [0, W],
    Concat: [O],
    Conv: [O, W, W],
    ConvTranspose: [O, W, W],
    DeformConv: [0, W, 0, W],
    Div: [S, S],
    Einsum: [W],
    EmbedLayerNormalization: [0, 0, W, W, W, W, W],
    FastGelu: [0, W],
    FusedConv: [0, W, W],
    FusedGemm: [W, W, W],
    FusedMatMul: [W, W],
    Gather: [O],
    GatherElements: [O],
    GatherND: [O],
    Gemm: [W, W, W],
    GemmFastGelu: [0, W, W],
    GridSample: [O],
    GroupNorm: [0, A, A],
    GroupNormalization: [0, A, A],
    GRU: [0, W, W, W, 0, S],
    InstanceNormalization: [0, A, A],
    LayerNormalization: [0, A, A],
    LSTM: [0, W, W, W, 0, S, S, W],
    MatMul: [W, W],
    Mean: [O],
    Mul: [O, O],
    MultiHeadAttention: [O, O, O, W],
    NhwcConv: [0, W, W],
    Pow: [0, S],
    PRelu: [0, W],
    RMSNormalization: [0, A],
    RNN: [0, W, W, W, 0, S],
    SimplifiedLayerNormalization: [0, A],
    SkipGroupNorm: [0, A, A, O, W],
    SkipLayerNormalization: [O, O, A, A, W],
    SkipSimplifiedLayerNormalization: [O, O, A, W],
    Sub: [S, S],
    Sum: [O],
    Where: [0, O, O],
  }),
);
const VARIADIC = new Set(["Concat", "Einsum", "Mean", "SequenceConstruct", "Sum"]);

/** What goes into these before it meets an activation is a size, a threshold or a frequency. */
const ENDS = new Set(
  "Ceil ConstantOfShape Cos Equal Floor Greater GreaterOrEqual Less LessOrEqual Range Round Shape Sin Size Trilu".split(
    " ",
  ),
);
const PRODUCTS = new Set(["MatMul", "Conv", "ConvTranspose", "Gemm"]);

export interface Use extends Place {
  readonly role: number;
}

/**
 * The uses of each name, in subgraphs too, in the order of the nodes. A use that only rearranges a constant, or
 * computes from constants and positions, has the role of whatever its result is used for.
 */
export function usesOf(network: Network): Map<string, Use[]> {
  const nodes = [...nodesWithin(network.graph.node)].filter((node) => !isConstant(node));
  const { activations, lookups, preparations, standardizations } = flowOf(network, nodes);
  const passages = new Map(nodes.map((node) => [node, passagesOf(node)]));
  const echoes = new Set([...passages.values()].flatMap((all) => Array.from(all.values(), ({ echo }) => echo)));
  const products = new Set(nodes.filter(({ opType }) => PRODUCTS.has(opType)).map(({ output }) => output[0]));
  const outputs = [network.graph, ...nodes.flatMap(subgraphsOf)].flatMap(({ output }) => output);
  const roles = new Map<string, number>(outputs.map(({ name }) => [name, echoes.has(name) ? 0 : O]));
  const uses = new Map<string, Use[]>();

  const roleOf = (node: NodeProto, index: number, onward: number): number => {
    const { opType } = node;
    const position = VARIADIC.has(opType) ? 0 : index;
    const slot = opType === "Attention" && node.domain === "" ? undefined : SLOTS.get(opType)?.[position];
    const own = opType === "Add" && products.has(node.input[1 - index]) ? O | Role.bias : slot;
    const passage = passages.get(node)?.get(index);
    if (passage) {
      const inside = roles.get(passage.name) ?? 0;
      // A first state is like that of an LSTM.
      return inside & TRAINABLE ? (passage.lasts ? inside : S) | Role.carried : 0;
    }
    if (lookups.has(node) && index === 0) return O | Role.bias;
    if (preparations.has(node))
      return (own ?? 0) | Role[standardizations.has(node) ? "standardizesInput" : "preparesInput"];
    if (node.output.some((name) => activations.has(name))) return own ?? 0;
    if (ENDS.has(opType) || castsToIntegers(node)) return 0;
    const context = onward & (Role.preparesInput | Role.standardizesInput | Role.carried);
    // What is repeated to fill a matrix is no layer's matrix: it is a class token, or the zeros of a first state.
    if (opType === "Expand" && index === 0 && onward & W) return O | context;
    if (MOVES.has(opType)) return position === 0 ? onward : 0;
    const role = onward & TRAINABLE ? own || (index === 0 ? O : 0) : 0;
    return role && role | context;
  };
  for (const node of nodes.toReversed()) {
    const onward = node.output.reduce((all, name) => all | (roles.get(name) ?? 0), 0);
    for (const [index, name] of node.input.entries()) {
      const role = roleOf(node, index, onward);
      roles.set(name, (roles.get(name) ?? 0) | role);
      if (!uses.get(name)?.push({ node, index, role })) uses.set(name, [{ node, index, role }]);
    }
  }
  for (const list of uses.values()) list.reverse();
  return uses;
}

function castsToIntegers(node: NodeProto): boolean {
  const dtype = node.opType === "Cast" ? dtypeOf(Number(attributeOf(node, "to")?.i)) : undefined;
  return dtype !== undefined && DTYPES[dtype].range !== undefined;
}
