import type { Tensor } from "@nodegrad/tensor";
import { valueAt } from "../schedule.js";
import { type Form, LEAST_LOGARITHM, type ScalarSetting } from "../settings/scalar-setting.js";
import { at, type Coefficient, literal, oneMinus, type Place } from "./coefficient.js";

interface Memo {
  value?: Coefficient;
  readonly next: Map<unknown, Memo>;
}

/** The scalars of one update, each traced once however many parameters use it. */
export class Scalars {
  readonly #where: string;
  readonly #step: Tensor;
  readonly #memo: Memo = { next: new Map() };

  constructor(where: string, step: Tensor) {
    this.#where = where;
    this.#step = step;
  }

  /** What `make` gave the first time for this place and these keys. */
  once(place: Place, keys: readonly unknown[], make: () => Coefficient): Coefficient {
    let memo = this.#memo;
    for (const key of [place.dtype, place.device, ...keys]) {
      const next = memo.next.get(key) ?? { next: new Map() };
      memo.next.set(key, next);
      memo = next;
    }
    memo.value ??= make();
    return memo.value;
  }

  read(setting: ScalarSetting, place: Place, form: Form = "value"): Coefficient {
    return this.once(place, [setting, form], () => {
      const found = setting.read(place, form);
      if (typeof found !== "function") return found;
      if (form === "value") {
        const value = valueAt(this.#where, `the schedule of ${setting.name}`, found, at(place, this.#step));
        return setting.checked(this.#where, at(place, value));
      }
      const value = this.read(setting, place) as Tensor;
      return form === "complement" ? oneMinus(value) : value.log().maximum(literal(LEAST_LOGARITHM, place));
    });
  }
}
