import type { Objective } from "./objective.js";
import { read, reportOn } from "./report.js";
import { samplesIn } from "./split.js";
import type { Step } from "./step.js";

/** Forward, backward and update of a whole batch, as one executable. */
export function wholeStep(objective: Objective, shared: readonly string[]): Step {
  const executable = objective.compile("training", "approved", (batch: unknown) => {
    const { scalars, backward } = objective.forward(batch);
    return { observed: scalars, finish: () => reportOn(scalars, objective.update(backward(scalars.loss))) };
  });
  return (batch, decide) =>
    executable.call([batch?.data], (report) => {
      const { values, tally, last: gradientSum } = read(report, samplesIn(batch?.data, shared) ?? 1);
      const wasFinite = Number.isFinite(values.loss + gradientSum);
      decide({ values, tally, wasFinite });
      return wasFinite;
    });
}
