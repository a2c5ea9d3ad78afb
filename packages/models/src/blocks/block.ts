// The layer of most transformers. They differ in a few settings, and in what their checkpoints call its parts.
import {
  type AttentionMasks,
  dropout,
  type Layer,
  Linear,
  Module,
  type RotaryEmbedding,
  scaledDotProductAttention,
} from "@nodegrad/layers";
import { joinHeads, splitHeads } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";
import type { Cache } from "../definition/architecture.js";
import type { Activation } from "./activations.js";

interface BranchNames {
  readonly norm?: string;
  /** The layers that read the branch's input. One alone gives all that is needed, side by side. */
  readonly inputs: readonly string[];
  readonly output: string;
  /** A layer on the branch's result. */
  readonly after?: string;
}

export interface BlockNames {
  /** Its inputs are the query, the key and the value. */
  readonly attention: BranchNames;
  /** The same, with the key and the value from an encoder's states. */
  readonly cross?: BranchNames;
  /** Its inputs are the activated layer and, if it is gated, the one that multiplies that. */
  readonly feedForward: BranchNames;
}

/** What a block reads as it runs. */
interface Behaviour {
  /** Normalizes what goes into each branch, and not the sum that follows it. */
  readonly normFirst: boolean;
  readonly activation: Activation;
  readonly isGated?: boolean;
  /** Of the scores. Default 1/√headSize. */
  readonly scale?: number;
  readonly masks?: Pick<AttentionMasks, "causal" | "window">;
  readonly dropouts: { readonly [Place in "weights" | "attention" | "inner" | "feedForward"]?: number };
}

export interface BlockSettings extends Behaviour {
  readonly width: number;
  readonly heads: number;
  /** Default: width / heads. */
  readonly headSize?: number;
  readonly inner: number;
  readonly rotary?: RotaryEmbedding;
  norm(): Layer;
  after?(): Layer;
  /** Default: a `Linear` with a bias. */
  linear?(inputs: number, outputs: number, name: string): Layer;
}

export interface BlockInputs extends AttentionMasks {
  readonly positions?: Tensor;
  readonly cache?: Cache;
  /** The encoder's states, and which of those are padding. */
  readonly memory?: Tensor;
  readonly memoryIsPadding?: Tensor;
  /** Gives the first token's state alone, which takes a sixth of the work. For a block that is told no positions. */
  readonly firstTokenOnly?: boolean;
}

export class Block extends Module {
  private readonly names: BlockNames;
  private readonly behaviour: Behaviour;
  private readonly headSize: number;
  private readonly rotary: RotaryEmbedding | undefined;

  constructor(names: BlockNames, settings: BlockSettings) {
    super();
    const { width, heads, headSize = width / heads, inner, rotary, norm, after, linear, ...behaviour } = settings;
    [this.names, this.behaviour, this.headSize, this.rotary] = [names, behaviour, headSize, rotary];
    const dense = linear ?? ((inputs: number, outputs: number): Layer => new Linear(inputs, outputs));
    const add = (name: string | undefined, layer: (name: string) => Layer | undefined): void => {
      if (name) Object.assign(this, { [name]: layer(name) });
    };
    for (const branch of [names.attention, ...(names.cross ? [names.cross] : []), names.feedForward]) {
      const [size, parts] = branch === names.feedForward ? [inner, behaviour.isGated ? 2 : 1] : [heads * headSize, 3];
      for (const input of branch.inputs)
        add(input, (name) => dense(width, (size * parts) / branch.inputs.length, name));
      add(branch.output, (name) => dense(size, width, name));
      add(branch.norm, norm);
      add(branch.after, () => after?.());
    }
  }

  forward(x: Tensor, { memory, memoryIsPadding, firstTokenOnly, ...inputs }: BlockInputs = {}): Tensor {
    const [{ attention, cross, feedForward }, { masks, dropouts, activation, isGated }] = [this.names, this.behaviour];
    const kept = (all: Tensor): Tensor => (firstTokenOnly ? all.narrow(1, 0, 1) : all);
    let states = this.residual(
      x,
      attention,
      dropouts.attention,
      (input) => this.attend(this.project(attention, [kept(input), input, input]), { ...masks, ...inputs }),
      kept(x),
    );
    if (cross && memory)
      states = this.residual(states, cross, dropouts.attention, (input) =>
        this.attend(this.project(cross, [input, memory, memory]), {
          keyIsPadding: memoryIsPadding,
          cache: inputs.cache,
        }),
      );
    return this.residual(states, feedForward, dropouts.feedForward, (input) => {
      const [activated, factor] = this.project(feedForward, isGated ? [input, input] : [input]);
      return this.drop(factor ? activation(activated).mul(factor) : activation(activated), dropouts.inner);
    });
  }

  private residual(
    x: Tensor,
    names: BranchNames,
    rate: number | undefined,
    branch: (x: Tensor) => Tensor,
    skip = x,
  ): Tensor {
    const { normFirst } = this.behaviour;
    const result = this.through(names.output, branch(normFirst ? this.through(names.norm, x) : x));
    const sum = skip.add(this.through(names.after, this.drop(result, rate)));
    return normFirst ? sum : this.through(names.norm, sum);
  }

  private project({ inputs }: BranchNames, sources: readonly Tensor[]): Tensor[] {
    const results = inputs.map((name, at) => this.through(name, sources[at]));
    return results.length < sources.length ? results[0].split(results[0].shape[2] / sources.length, 2) : results;
  }

  private attend(projected: readonly Tensor[], { positions, cache, ...masks }: BlockInputs): Tensor {
    const [query, key, value] = projected.map((x) => splitHeads(x, this.headSize));
    const turned = (heads: Tensor): Tensor => this.rotary?.forward(heads, positions) ?? heads;
    const { scale, dropouts } = this.behaviour;
    const options = { ...masks, scale, dropout: this.training ? dropouts.weights : 0 };
    return joinHeads((cache?.attend ?? scaledDotProductAttention)(turned(query), turned(key), value, options));
  }

  private through(name: string | undefined, x: Tensor): Tensor {
    return name === undefined ? x : (this as unknown as Record<string, Layer>)[name].forward(x);
  }

  private drop(x: Tensor, rate = 0): Tensor {
    return dropout(x, rate, { training: this.training });
  }
}

/** Applies blocks in turn. Only the last can leave tokens out. */
export function throughBlocks(blocks: readonly Block[], x: Tensor, { firstTokenOnly, ...inputs }: BlockInputs): Tensor {
  return blocks.reduce(
    (y, block, at) => block.forward(y, { ...inputs, firstTokenOnly: firstTokenOnly && at === blocks.length - 1 }),
    x,
  );
}

export function repeated<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}
