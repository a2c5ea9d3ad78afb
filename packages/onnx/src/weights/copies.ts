import type { GraphProto, NodeProto, TensorProto } from "onnx-buf";
import { changed, FreshNames, makeNode, mapSubgraphs, typeOf } from "../file/protos.js";
import type { Network } from "../network.js";

/** An input of a node. */
export interface Place {
  readonly node: NodeProto;
  readonly index: number;
}

/** Gives some names and uses of a constant a copy of their own. */
export class Copies {
  readonly #network: Network;
  readonly #initializers: TensorProto[] = [];
  /** By a name whose node is replaced: what it is a second name for now, if it is no initializer. */
  readonly #sources = new Map<string, string | undefined>();
  readonly #inputs = new Map<NodeProto, string[]>();
  #names: FreshNames | undefined;

  constructor(network: Network) {
    this.#network = network;
  }

  freshName(like: string): string {
    this.#names ??= new FreshNames(this.#network.graph);
    return this.#names.like(like);
  }

  /** An initializer, in the place of the node that gave this name if there is one. */
  define(name: string, proto: TensorProto): void {
    this.#initializers.push(changed(proto, { name }));
    this.#sources.set(name, undefined);
  }

  link(name: string, source: string): void {
    this.#sources.set(name, source);
  }

  redirect({ node, index }: Place, name: string): void {
    this.#inputs.set(node, (this.#inputs.get(node) ?? node.input).with(index, name));
  }

  applied(): Network {
    if (this.#sources.size === 0) return this.#network;
    const rebuilt = (graph: GraphProto): GraphProto => {
      const node = graph.node.flatMap((one) => {
        const [name] = one.output;
        if (this.#sources.has(name) && (typeOf(one) === "Identity" || typeOf(one) === "Transpose")) {
          const source = this.#sources.get(name);
          return source === undefined ? [] : makeNode("Identity", [source], one.output);
        }
        const input = this.#inputs.get(one);
        return mapSubgraphs(input ? changed(one, { input }) : one, rebuilt);
      });
      return changed(graph, { node });
    };
    const { node, initializer } = rebuilt(this.#network.graph);
    return this.#network.with({ node, initializer: initializer.concat(this.#initializers) });
  }
}
