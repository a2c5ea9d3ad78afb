import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Value } from "@nodegrad/graph/internal";
import { currentContext, withContext } from "./context.js";

export interface KernelTime {
  /** The node that it computes, unless the runtime made it up. */
  readonly value: Value | undefined;
  /** The ONNX op, after the runtime's own rewrites. */
  readonly kernel: string;
  /** For one call of the action, added up over threads. */
  readonly milliseconds: number;
}

interface TraceEvent {
  readonly cat: string;
  readonly name: string;
  readonly dur: number;
  readonly args: { readonly op_name?: string };
}

/** Calls the action once to warm up, and then `calls` times, on graphs that are compiled anew with timers. */
export function kernelTimes(action: () => unknown, calls: number): KernelTime[] {
  const folder = mkdtempSync(join(tmpdir(), "nodegrad-profile-"));
  const values: Value[] = [];
  let sessions = 0;
  const profiling = {
    nameOf: (value: Value) => `value${values.push(value) - 1}#`,
    profileTo: () => join(folder, String(sessions++)),
  };
  try {
    withContext({ ...currentContext().settings, profiling }, () => {
      for (let call = 0; call <= calls; call++) action();
    });
    return readdirSync(folder).flatMap((file) =>
      timesIn(JSON.parse(readFileSync(join(folder, file), "utf8")), values, calls),
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function timesIn(events: readonly TraceEvent[], values: readonly Value[], calls: number): KernelTime[] {
  const byNode = new Map<string, TraceEvent[]>();
  for (const event of events) {
    if (event.cat === "Node" && event.name.endsWith("_kernel_time") && !byNode.get(event.name)?.push(event))
      byNode.set(event.name, [event]);
  }
  return Array.from(byNode, ([name, runs]) => {
    const warm = runs.slice(Math.ceil(runs.length / (calls + 1)));
    const microseconds = warm.reduce((sum, { dur }) => sum + dur, 0) / calls;
    const value = values.at(Number(/value(\d+)#/.exec(name)?.[1] ?? values.length));
    return {
      value,
      kernel:
        runs[0].args.op_name === "Kernel"
          ? `nodegrad.${value?.op.name.replace(/Kernel$/, "")}`
          : (runs[0].args.op_name ?? ""),
      milliseconds: microseconds / 1000,
    };
  }).filter(({ milliseconds }) => milliseconds > 0);
}
