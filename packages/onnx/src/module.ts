import { NodegradError } from "@nodegrad/base/internal";
import { Module } from "@nodegrad/layers";
import { FIT_STATE, LORA, type LoraHost } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";
import { activeTrace, compileAs } from "@nodegrad/tensor/internal";
import type { NodeProto } from "onnx-buf";
import { typeOf } from "./file/protos.js";
import { record } from "./forward.js";
import { NeedsValue } from "./interpret/values.js";
import type { Network } from "./network.js";
import { type Parts, tensorsByPath } from "./parts.js";
import { inputsIn, type OnnxInputs, type OnnxPort, portOf } from "./signature.js";
import { fittedTo } from "./state.js";
import { adaptablePaths, withAdapters, withoutAdapters } from "./surgery/lora.js";
import { type OutputNames, withOutputs } from "./surgery/outputs.js";
import { mergedGroups, type TieOptions, tied, unmerged, untied } from "./surgery/ties.js";
import { untrainableIn } from "./weights/untrainable.js";

/** A node of an imported model. Its outputs are what `setOutputs` can choose from. */
export interface OnnxNode {
  readonly name: string;
  /** "Conv", or outside the standard domain "com.microsoft.Attention". */
  readonly type: string;
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
}

/** What was settled when the model was loaded. */
export interface Origin {
  /** The model's file and those of its external data. */
  readonly files: readonly string[];
  readonly updateBatchNorm: boolean;
}

/** All of a module but its tensors. Being a class, it is shared by clones, and not searched for parameters. */
class Structure {
  readonly parts: Omit<Parts, "tensors">;
  /** The tensors' own names. */
  readonly names: readonly string[];
  readonly origin: Origin;

  constructor({ tensors, ...parts }: Parts, origin: Origin) {
    this.parts = parts;
    this.names = [...tensors.keys()];
    this.origin = origin;
  }
}

const compiled = new WeakMap<OnnxModule, (...inputs: Tensor[]) => Tensor[]>();
/** Those whose graph depends on the elements of their inputs, and so is built at every call. */
const valueDependent = new WeakSet<Network>();

/** The inside of a module. */
export let partsOf: (module: OnnxModule) => Parts;
export let setParts: (module: OnnxModule, parts: Parts) => void;
export let originOf: (module: OnnxModule) => Origin;

/** A model from an ONNX file, made by `loadOnnx`. Its parameters have the file's names. */
export class OnnxModule extends Module {
  /** The tensors by every path. A field without a name adds nothing to those. */
  private "": Map<string, Tensor>;
  private structure: Structure;

  constructor(parts: Parts, origin: Origin) {
    super();
    this[""] = tensorsByPath(parts);
    this.structure = new Structure(parts, origin);
  }

  static {
    originOf = (module) => module.structure.origin;
    partsOf = ({ structure, "": tensors }) => ({
      ...structure.parts,
      tensors: new Map(structure.names.map((name) => [name, tensors.get(name) as Tensor])),
    });
    setParts = (module, parts) => {
      const tensors = tensorsByPath(parts);
      // Emptied first, since a module refuses to have a parameter replaced by a plain tensor.
      module[""] = new Map();
      module[""] = tensors;
      module.structure = new Structure(parts, originOf(module));
    };
    const fitState = function (this: OnnxModule, state: Map<string, Tensor>): () => void {
      const before = partsOf(this);
      const fitted = fittedTo(before, state);
      if (fitted !== before) setParts(this, fitted);
      return () => fitted === before || setParts(this, before);
    };
    Object.defineProperty(OnnxModule.prototype, FIT_STATE, { value: fitState });
  }

  /** As the file declares them. */
  get inputs(): OnnxPort[] {
    return this.structure.parts.network.inputs.map(portOf);
  }

  get outputs(): OnnxPort[] {
    return this.structure.parts.network.graph.output.map(portOf);
  }

  /** The nodes that the outputs need, in the order in which they run, without the constants. */
  get nodes(): OnnxNode[] {
    return this.structure.parts.network.schedule.map(describeNode);
  }

  /** The weights that may be several equal ones, where the file does not tell. Each comes with its other names. */
  get merged(): string[][] {
    return mergedGroups(partsOf(this));
  }

  /**
   * Named tensors in, named tensors out. A model with one input also takes the bare tensor.
   *
   * @example const { logits } = model.forward({ input_ids, attention_mask });
   */
  forward(inputs: OnnxInputs): Record<string, Tensor> {
    const { network } = this.structure.parts;
    const outputs = run(this, network, inputsIn(network.inputs, inputs));
    return Object.fromEntries(network.graph.output.map(({ name }, index) => [name, outputs[index]]));
  }

  /**
   * The nodes without a gradient that lie between the outputs and a parameter that is not frozen. Training is refused
   * while there are any. It takes example inputs, since types and shapes decide this too.
   *
   * @example if (model.untrainableNodes(batch).length > 0) model.freeze();
   */
  untrainableNodes(inputs: OnnxInputs): OnnxNode[] {
    const parts = partsOf(this);
    return untrainableIn(parts, inputsIn(parts.network.inputs, inputs)).map(describeNode);
  }

  /**
   * Makes any tensors of the graph its outputs, and drops the nodes and weights that those do not need.
   *
   * @example
   * const [last] = model.nodes.slice(-1);
   * model.setOutputs({ logits: last.inputs[0] }); // without the last Softmax
   */
  setOutputs(names: OutputNames): this {
    return operate("setOutputs", this, (parts) => withOutputs(parts, names));
  }

  /** Makes the second weight's uses read the first, transposed if need be. The second's own values are dropped. */
  tie(kept: string, replaced: string, options: TieOptions = {}): this {
    return operate("tie", this, (parts) => tied(parts, kept, replaced, options));
  }

  /**
   * Gives a shared weight's other names, or else its other uses, copies of their own. By default it does so for
   * all that `merged` lists. Given one of those other names, it sets that one apart.
   */
  untie(path?: string): this {
    return operate("untie", this, (parts) => (path === undefined ? unmerged(parts) : untied(parts, path)));
  }

  [LORA](): LoraHost {
    const parts = partsOf(this);
    return {
      ...adaptablePaths(parts),
      add: (weights, settings) => setParts(this, withAdapters(parts, weights, settings)),
      merge: (replace) => {
        const plain = withoutAdapters(parts);
        const tensors = Array.from(plain.tensors, ([name, tensor]): [string, Tensor] => [
          name,
          parts.adapters.has(name) ? replace(parts.tensors.get(name) as Tensor, tensor) : tensor,
        ]);
        setParts(this, { ...plain, tensors: new Map(tensors) });
      },
      remember: () => () => setParts(this, parts),
    };
  }
}

function describeNode(node: NodeProto): OnnxNode {
  return { name: node.name, type: typeOf(node), inputs: [...node.input], outputs: [...node.output] };
}

function operate<M extends OnnxModule>(where: string, module: M, change: (parts: Parts) => Parts): M {
  if (activeTrace()) {
    throw new NodegradError(
      "TRACED_VALUE",
      where,
      "a model cannot change under grad, compile or a Trainer. Do it before.",
    );
  }
  setParts(module, change(partsOf(module)));
  return module;
}

function run(module: OnnxModule, network: Network, inputs: readonly Tensor[]): Tensor[] {
  const traced = (...given: Tensor[]): Tensor[] =>
    record(partsOf(module), given, { training: module.training, updateBatchNorm: originOf(module).updateBatchNorm });
  if (activeTrace() || valueDependent.has(network)) return traced(...inputs);
  const cached = compiled.get(module) ?? compileAs("forward", traced);
  compiled.set(module, cached);
  try {
    return cached(...inputs);
  } catch (error) {
    if (!(error instanceof NeedsValue)) throw error;
    valueDependent.add(network);
    return traced(...inputs);
  }
}
