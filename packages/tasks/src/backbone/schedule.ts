import { AdamW, linearSchedule, type Schedule, warmupSchedule } from "@nodegrad/optimizers";

/** Rises over the first tenth of the steps, and then falls to 0. */
function peaking(rate: number, steps: number): Schedule {
  const warmup = Math.floor(steps / 10);
  const falling = linearSchedule({ start: rate, steps: steps - warmup });
  return warmup > 0 ? warmupSchedule(falling, { steps: warmup }) : falling;
}

export function scheduled(
  learningRate: number,
  steps: number,
  options: { weightDecay?: number; clipNorm?: number } = {},
): AdamW {
  return new AdamW({ ...options, learningRate: peaking(learningRate, steps) });
}

/** A new head has further to go than the pretrained weights under it. */
export function scheduledWithHead(learningRate: number, steps: number, headFactor = 10): AdamW {
  const groups = [{ parameters: "head", learningRate: peaking(headFactor * learningRate, steps) }];
  return new AdamW({ learningRate: peaking(learningRate, steps), groups });
}

/** Enough epochs for about so many steps, within bounds. */
export function epochsFor(steps: number, stepsPerEpoch: number, fewest: number, most: number): number {
  return Math.min(Math.max(Math.ceil(steps / stepsPerEpoch), fewest), most);
}
