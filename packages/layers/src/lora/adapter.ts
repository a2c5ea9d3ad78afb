// What a layer needs in order to take adapters: `adaptable` to offer its weights, and `adapterOf` in its forward pass.
import { countOf } from "@nodegrad/graph/internal";
import { linear, rand, type Tensor, zeros } from "@nodegrad/tensor";
import { asOneGraph, asParameter, untraced } from "@nodegrad/tensor/internal";
import { dropout } from "../basic/dropout.js";
import { Module } from "../module/module.js";
import type { Layout, LoraHost, LoraSettings } from "./lora.js";

export function isInputsFirst(layout: Layout | undefined): boolean {
  return layout === "transposed" || layout === "table";
}

/** The change scale B A to one weight, for A [rank, in] and B [out, rank]. */
export class Adapter extends Module {
  loraA: Tensor;
  loraB: Tensor;
  readonly scale: number;
  readonly dropout: number;
  readonly layout: Layout;

  constructor({ shape, dtype, device }: Tensor, layout: Layout, { rank, scale, dropout }: LoraSettings) {
    super();
    [this.scale, this.dropout, this.layout] = [scale, dropout, layout];
    const [outputs, inputs] = isInputsFirst(layout) ? shape.toReversed() : [shape[0], countOf(shape.slice(1))];
    const type = { dtype: dtype === "float64" ? dtype : "float32", device } as const;
    this.loraA = asParameter(rand([rank, inputs], type).mul(2).sub(1).div(Math.sqrt(inputs)));
    this.loraB = asParameter(zeros([outputs, rank], type));
  }

  dropped(x: Tensor): Tensor {
    return dropout(x, this.dropout, { training: this.training });
  }

  /** From x Aᵀ to the change in the layer's result. */
  raised(low: Tensor): Tensor {
    return linear(low.mul(this.scale), this.loraB.cast(low.dtype));
  }

  /** x Aᵀ Bᵀ, which needs no gradient of the weight's size. */
  forward(x: Tensor): Tensor {
    return this.raised(linear(this.dropped(x), this.loraA.cast(x.dtype)));
  }

  /** The change, laid out as the weight is. */
  changeOf({ shape }: Tensor): Tensor {
    const change = this.loraB.matmul(this.loraA).mul(this.scale);
    return isInputsFirst(this.layout) ? change.transpose() : change.reshape(shape);
  }

  addedTo(weight: Tensor): Tensor {
    return asOneGraph("mergeLora", () => weight.cast(this.loraA.dtype).add(this.changeOf(weight)).cast(weight.dtype));
  }
}

/** A field without a name adds nothing to a path, so an adapter's matrices are `weight.loraA` and `weight.loraB`. */
type Adapted = { ""?: ReadonlyMap<string, Adapter> } & Record<string, Tensor>;

export function adapterOf(layer: Module, field = "weight"): Adapter | undefined {
  return (layer as Module & Adapted)[""]?.get(field);
}

/** For the `LORA` method of a layer whose weights are in these fields. */
export function adaptable(layer: Module, layouts: Readonly<Record<string, Layout>>): LoraHost {
  const fields = layer as Module & Adapted;
  const adapters = fields[""] ?? new Map<string, Adapter>();
  const present = Object.keys(layouts).filter((field) => fields[field] !== undefined);
  return {
    layouts,
    weights: present,
    linear: present.filter((field) => layouts[field] === "linear" || layouts[field] === "transposed"),
    adapted: [...adapters.keys()],
    add(chosen, settings) {
      const added = chosen.map((field) => [field, new Adapter(fields[field], layouts[field], settings)] as const);
      for (const [, adapter] of added) if (!layer.training) adapter.eval();
      fields[""] = new Map([...adapters, ...added]);
    },
    merge(replace) {
      for (const [field, adapter] of adapters) {
        const merged = untraced(() => adapter.addedTo(fields[field]));
        fields[field] = replace(fields[field], merged);
      }
      delete fields[""];
    },
    remember() {
      const before = { ...Object.fromEntries(present.map((field) => [field, fields[field]])), "": fields[""] };
      return () => Object.assign(fields, before);
    },
  };
}
