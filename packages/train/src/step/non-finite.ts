import type { Optimizer } from "@nodegrad/optimizers";
import { NodegradError } from "@nodegrad/tensor";
import { WHERE } from "./objective.js";
import type { Outcome } from "./step.js";

/** PyTorch's `GradScaler` has the same. */
const FIRST_SCALE = 2 ** 16;
const STEPS_TO_GROW = 2000;
const MOST_SCALE = 2 ** 64;

/** Decides what a step that was not finite leads to, and for float16 moves the loss scale. */
export class NonFinitePolicy {
  /** Since the scale last changed. */
  goodSteps = 0;
  readonly #skips: boolean;
  readonly #scaled: Optimizer | undefined;

  /** `scaled` is the optimizer, if its loss scale is to follow the gradients. */
  constructor(skips: boolean, scaled: Optimizer | undefined) {
    this.#skips = skips;
    this.#scaled = scaled;
    this.startScale();
  }

  get movesScale(): boolean {
    return this.#scaled !== undefined;
  }

  /** It assigns even to a scale that is set already, so that a constant is refused now. */
  startScale(): void {
    const scaled = this.#scaled;
    if (scaled) scaled.lossScaling = scaled.lossScaling === 1 ? FIRST_SCALE : scaled.lossScaling;
  }

  /** Throws if the step should end the training. */
  judge({ wasFinite, values: { loss } }: Outcome): void {
    const optimizer = this.#scaled;
    if (wasFinite) {
      this.goodSteps++;
    } else if (optimizer && Number.isFinite(loss) && optimizer.lossScaling > 1) {
      optimizer.lossScaling /= 2;
      this.goodSteps = 0;
    } else if (!this.#skips) {
      const cause = Number.isFinite(loss) ? "a gradient is not finite" : `the loss is ${loss}`;
      const advice = 'Look for NaN in the batch, lower the learning rate, or pass nonFinite: "skip".';
      throw new NodegradError("NOT_FINITE", WHERE, `${cause}, so the weights were left as they were. ${advice}`);
    }
  }

  /** Before a step, since the last one's update still reads the scale when it is judged. */
  grow(): void {
    if (this.#scaled === undefined || this.goodSteps < STEPS_TO_GROW) return;
    this.#scaled.lossScaling = Math.min(2 * this.#scaled.lossScaling, MOST_SCALE);
    this.goodSteps = 0;
  }
}
