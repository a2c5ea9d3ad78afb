import type { View } from "../storage.js";
import type { Execution, Operands, Program } from "./program.js";
import { Scratch } from "./scratch.js";
import { runJobs, type Work, workNow } from "./work.js";

export interface Launch {
  /** Binds a program to its inputs. */
  open(): Execution;
  /** Is added to the message of a failed check. */
  readonly note?: string;
}

/**
 * The life of every run: compute, check, commit. Several launches run side by side, and all commit or none does.
 *
 * `approve` sees the outputs in the very turn in which the assignments begin, so that no other code finds the one
 * without the other. If it throws or gives false, or a check fails, nothing is assigned.
 */
export function* execute(launches: readonly Launch[], approve?: (outputs: View[][]) => boolean): Work<View[][]> {
  const executions: Execution[] = [];
  try {
    for (const launch of launches) executions.push(launch.open());
    yield* runJobs(executions.map(({ compute }) => compute));
    for (const [index, execution] of executions.entries()) {
      const failure = execution.failure();
      if (failure === undefined) continue;
      failure.message += launches[index].note ?? "";
      throw failure;
    }
    const outputs = executions.map((execution) => execution.outputs());
    if (approve?.(outputs) ?? true) {
      yield* runJobs(
        executions.map((execution) => execution.commit()),
        { overwriting: true },
      );
    }
    return outputs;
  } finally {
    for (const execution of executions) execution.close();
  }
}

/** Runs that block never overlap, so they share one. */
const blocking = new Scratch();

/** `execute`, for one program, now. */
export function runProgram(program: Program, where: string, operands: Operands): View[] {
  return workNow(execute([{ open: () => program.open(where, operands, blocking) }]))[0];
}
