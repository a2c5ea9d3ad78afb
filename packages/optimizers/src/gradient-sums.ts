import { SelectedRows, type Tensor } from "@nodegrad/tensor";
import { dependOn, type View, viewOf } from "@nodegrad/tensor/internal";
import { follow, type Layout, lastingZeros, sameLayout } from "./state/store.js";
import { type Coefficient, evaluate, placeOf, term } from "./update/coefficient.js";
import { listedRows, type Region, WHOLE } from "./update/regions.js";
import type { Updater } from "./update/updater.js";

/** A gradient in the dtype that its parameter's update computes in, and the part of the parameter that it is for. */
export function regionOf(
  where: string,
  gradient: Tensor | SelectedRows,
  parameter: Tensor,
): { region: Region; totals: Tensor } {
  const widened = gradient.cast(placeOf(parameter).dtype);
  return widened instanceof SelectedRows ? listedRows(where, widened) : { region: WHOLE, totals: widened };
}

/** The running sums of a model's gradients, by path, in the optimizer's `accumulatorDType`. */
export class GradientSums {
  readonly #updater: Updater;
  readonly #sums = new Map<string, Layout & { readonly buffer: Tensor }>();
  readonly #storages = new WeakSet<object>();

  constructor(updater: Updater) {
    this.#updater = updater;
  }

  /** A function that is being compiled comes to depend on which they are. */
  buffers(): Map<string, Tensor> {
    const list = (): Map<string, Tensor> => new Map(Array.from(this.#sums, ([path, { buffer }]) => [path, buffer]));
    dependOn(this, "buffers", list);
    return list();
  }

  /** Undefined unless the path has had a sum for a parameter of this type. */
  find(path: string, parameter: Tensor): Tensor | undefined {
    const known = this.#sums.get(path);
    return known && sameLayout(known, parameter) ? follow(known.buffer, parameter.device) : undefined;
  }

  /** It starts as zeros. */
  bufferFor(path: string, parameter: Tensor): Tensor {
    const { shape, dtype, device } = parameter;
    const buffer =
      this.find(path, parameter) ?? lastingZeros({ shape, dtype: this.#updater.accumulatorDType(parameter) }, device);
    this.#sums.set(path, { shape, dtype, buffer });
    this.#storages.add(viewOf(buffer).storage);
    return buffer;
  }

  holds({ storage }: View): boolean {
    return this.#storages.has(storage);
  }

  /** sum ← sum + factor × gradient, or with `replaces` the last term alone. Gives the part that it wrote. */
  add(
    where: string,
    { path, parameter, gradient }: { path: string; parameter: Tensor; gradient: Tensor | SelectedRows },
    { factor = 1, replaces = false }: { readonly factor?: Coefficient; readonly replaces?: boolean } = {},
  ): Region {
    const [buffer, { region, totals }] = [this.bufferFor(path, parameter), regionOf(where, gradient, parameter)];
    const added = evaluate(term(totals, factor));
    region.write(buffer, (replaces ? added : region.read(buffer).add(added)).cast(buffer.dtype));
    return region;
  }
}
