import { type ConcreteType, isFloat, sameShape } from "@nodegrad/graph/internal";
import { type Tensor, tensor } from "@nodegrad/tensor";
import type { TensorProto } from "onnx-buf";
import { elementsOf, tensorTypeOf, withData } from "./file/tensors.js";
import { Network } from "./network.js";
import { adapterNames, isWeightIn, type Parts } from "./parts.js";
import { withAdapter } from "./surgery/lora.js";
import { tied, untied } from "./surgery/ties.js";
import { headsOf } from "./weights/heads.js";

// A state may come from a model that read the same file otherwise: with other constants for its weights, or with other
// ties. The model then takes the form that the state shows, so that it gives the same numbers.

type State = Map<string, Tensor>;

/** The parts that can hold a state. It changes `state` to list just what they hold. */
export function fittedTo(parts: Parts, state: State): Parts {
  const fitted = withConstants(withTies(withTiedAdapters(parts, state), state), state);
  for (const [name, fallback] of fitted.fallbacks) {
    if (state.has(name) || !fitted.tensors.has(name)) continue;
    if (!Array.isArray(fallback)) {
      state.set(name, tensorOf(fallback as TensorProto).cast((fitted.tensors.get(name) as Tensor).dtype));
      continue;
    }
    const source = fallback.find((other) => state.has(other));
    if (source === undefined) continue;
    state.set(name, state.get(source) as Tensor);
    if (!fitted.tensors.has(source)) state.delete(source);
  }
  return fitted;
}

function tensorOf(proto: TensorProto): Tensor {
  const type = tensorTypeOf(proto) as ConcreteType;
  return tensor(elementsOf(proto, type.dtype), { ...type, device: "cpu" });
}

function areEqual(a: Tensor, b: Tensor): boolean {
  return sameShape(a.shape, b.shape) && !a.copyTo("cpu").notEqual(b.copyTo("cpu")).any().item();
}

/** A constant that the state has other values for becomes a buffer. */
function withConstants(parts: Parts, state: State): Parts {
  const [tensors, emptied] = [new Map(parts.tensors), new Map<string, TensorProto>()];
  const [beside] = parts.tensors.values();
  for (const [name, given] of state) {
    const proto = tensors.has(name) ? undefined : parts.network.constants.get(name);
    const type = proto && tensorTypeOf(proto);
    if (!(proto && type && isFloat(type.dtype))) continue;
    const own = tensorOf(proto);
    if (areEqual(own, given)) {
      state.delete(name);
    } else {
      tensors.set(name, beside ? own.copyTo(beside.device) : own);
      emptied.set(name, withData(proto));
    }
  }
  return emptied.size === 0 ? parts : { ...parts, tensors, network: new Network(parts.network.modelWith(emptied)) };
}

/** A transpose that the state has other values for becomes a weight. */
function withTies(parts: Parts, state: State): Parts {
  let fitted = parts;
  for (const { root, link } of headsOf(parts.network, isWeightIn(parts))) {
    const name = link?.output[0] ?? "";
    const [own, other] = [state.get(name), state.get(root)];
    if (!own || !other || fitted.tensors.has(name)) continue;
    if (other.shape.length === 2 && areEqual(own, other.transpose(0, 1))) state.delete(name);
    else fitted = untied(fitted, name);
  }
  return fitted;
}

/** Where `addLora` set the two sides of a tie apart, the state may have an adapter for both, or one for each. */
function withTiedAdapters(parts: Parts, state: State): Parts {
  const isAdapted = (name: string): boolean => state.has(adapterNames(name)[0]);
  let fitted = parts;
  for (const [adapted, { scale, tie }] of parts.adapters) {
    if (tie === undefined || !fitted.tensors.has(tie.head)) continue;
    const [rank] = (parts.tensors.get(adapterNames(adapted)[0]) as Tensor).shape;
    if (!state.has(tie.head) && isAdapted(tie.table)) {
      const dropped = new Set([tie.table, tie.head].flatMap(adapterNames));
      const plain = {
        ...fitted,
        tensors: new Map([...fitted.tensors].filter(([name]) => !dropped.has(name))),
        adapters: new Map([...fitted.adapters].filter(([name]) => name !== tie.table && name !== tie.head)),
      };
      fitted = tied(plain, tie.table, tie.head, { transpose: tie.isTransposed });
    }
    if (isAdapted(tie.table) && !fitted.adapters.has(tie.table))
      fitted = withAdapter(fitted, tie.table, { rank, scale });
  }
  return fitted;
}
