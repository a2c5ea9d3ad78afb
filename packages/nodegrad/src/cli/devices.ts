import { cpus, totalmem } from "node:os";
import { allDevices, type Device, gpuProperties, isLocked, webgpuDevice, whyUnusable } from "@nodegrad/device";
import { kernelsInUse, threadCount } from "@nodegrad/runtime";
import type { Command } from "commander";
import { printJson, printLine } from "./output.js";

function propertiesOf(device: Device): { readonly details: string; readonly properties: object } {
  const size = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(1)} GiB`;
  if (device.kind === "webgpu")
    return { details: "ONNX Runtime's choice of adapter, used only when named", properties: {} };
  if (device.kind === "cpu") {
    const properties = {
      name: cpus()[0]?.model ?? "processor",
      threads: threadCount(),
      memoryBytes: totalmem(),
      kernels: kernelsInUse(),
    };
    return {
      details: `${properties.name}, ${properties.threads} threads, ${size(properties.memoryBytes)}, ${properties.kernels} kernels`,
      properties,
    };
  }
  const properties = gpuProperties(device);
  const { name, cores, memoryBytes, computeCapability, uuid } = properties;
  const capability = `compute capability ${computeCapability.major}.${computeCapability.minor}`;
  return { details: `${name}, ${cores} cores, ${size(memoryBytes)}, ${capability}, ${uuid}`, properties };
}

export function addDevices(program: Command): void {
  program
    .command("devices")
    .description("list each device, its properties and lock, and why one is unusable")
    .option("--json", "print the list as JSON")
    .action(({ json }) => {
      const entries = [...allDevices(), webgpuDevice()].map((device) => ({
        device: String(device),
        ...propertiesOf(device),
        locked: isLocked(device),
        problem: whyUnusable(device) ?? null,
      }));
      if (json) return printJson(entries.map(({ details: _, ...entry }) => entry));
      for (const { device, details, locked, problem } of entries) {
        printLine(`${device.padEnd(7)} ${(problem ? "unusable" : locked ? "locked" : "ready").padEnd(9)} ${details}`);
        if (problem) for (const line of [problem.cause, problem.cure]) printLine(`${" ".repeat(18)}${line}`);
      }
    });
}
