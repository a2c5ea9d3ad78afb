import { allDevices, excludedDevices, isLocked, whyUnusable } from "@nodegrad/device";
import type { GradientSums } from "@nodegrad/optimizers/internal";
import { type Device, type Tensor, zeros } from "@nodegrad/tensor";
import { type Placement, randomCounter, type View, viewOf, wrap } from "@nodegrad/tensor/internal";

type Storage = View["storage"];

/**
 * Runs micro-batches. Whatever they assign to, sums of gradients and running statistics alike, goes to copies of its
 * own. So replicas cannot race, and the model changes only when the whole step has succeeded.
 */
export class Replica {
  readonly #copies = new WeakMap<Storage, Tensor>();
  /** This step's: the copies in use, by their originals, and tensors brought from another GPU. */
  readonly #assigned = new Map<Storage, { readonly original: Tensor; readonly copy: Tensor }>();
  readonly #brought = new Map<string, View>();
  readonly #sums: GradientSums;
  readonly #adds: boolean;

  /** With `adds`, the sums of gradients start each step at 0, and otherwise are overwritten. */
  constructor(sums: GradientSums, adds: boolean) {
    this.#sums = sums;
    this.#adds = adds;
  }

  /** Lets go of a step, so that the next starts from the originals. */
  forget(): void {
    this.#assigned.clear();
    this.#brought.clear();
  }

  /** For the next micro-batch, which starts from the step's place in the random stream. */
  placement(device: Device, oneThread: boolean): Placement {
    this.#assigned.delete(viewOf(randomCounter()).storage);
    const viewFor = (view: View, isAssigned: boolean): View => this.#viewFor(view, isAssigned, device);
    return { device, oneThread, viewFor };
  }

  /** Its copy of a tensor, if it assigned to that in this step. */
  copyOf(original: Tensor): Tensor | undefined {
    return this.#assigned.get(viewOf(original).storage)?.copy;
  }

  /** What the loss function itself assigned to. */
  sideEffects(): { readonly original: Tensor; readonly copy: Tensor }[] {
    return [...this.#assigned.values()].filter(({ original }) => !this.#sums.holds(viewOf(original)));
  }

  #viewFor(view: View, isAssigned: boolean, device: Device): View {
    const { storage, firstRow, shape, isWhole } = view;
    const place = view.device.kind === "cpu" ? view.device : device;
    if (isAssigned && !this.#assigned.has(storage))
      this.#assigned.set(storage, { original: wrap(view), copy: this.#freshCopy(view, place) });
    const copy = this.#assigned.get(storage)?.copy;
    if (copy) return viewOf(isWhole ? copy : copy.slice(firstRow, firstRow + Number(shape[0])));
    if (place === view.device) return view;
    const brought = this.#brought.get(view.identity) ?? viewOf(wrap(view).copyTo(place));
    this.#brought.set(view.identity, brought);
    return brought;
  }

  #freshCopy(view: View, device: Device): Tensor {
    const [original, known] = [wrap(view), this.#copies.get(view.storage)];
    const copy =
      known?.device === device
        ? known
        : this.#sums.holds(view)
          ? zeros(view.shape, { dtype: view.dtype, device })
          : original.copyTo(device);
    this.#copies.set(view.storage, copy);
    if (copy !== known) return copy;
    if (!this.#sums.holds(view)) return copy.assign(original);
    if (this.#adds && device.kind === "cpu")
      viewOf(copy)
        .array("Trainer")
        .fill(0 as never);
    else if (this.#adds) copy.assign(0);
    return copy;
  }
}

/** Beside a model on CUDA, the other cards that are free; with too few, replicas take turns on them. */
export function devicesFor(replicas: number, own: Device): Device[] {
  const isFree = (device: Device): boolean =>
    device.kind === "cuda" &&
    device !== own &&
    !excludedDevices().includes(device) &&
    !isLocked(device) &&
    !whyUnusable(device);
  const usable = own.kind === "cuda" && replicas > 1 ? [own, ...allDevices().filter(isFree)] : [own];
  return Array.from({ length: replicas }, (_, index) => usable[index % usable.length]);
}
