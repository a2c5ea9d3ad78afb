import { NodegradError } from "@nodegrad/base/internal";
import { cpuDevice, type Device, type DeviceLike, defaultDevice } from "@nodegrad/device";
import { requireUsable, resolveDevice } from "@nodegrad/device/internal";
import { formatType } from "@nodegrad/graph/internal";
import { View } from "./storage.js";

/** A device that was named, once it is known to work. */
export function usableDevice(where: string, device: DeviceLike): Device {
  const resolved = resolveDevice(where, device);
  requireUsable(resolved);
  return resolved;
}

/** Where a new tensor goes. */
export function deviceOrDefault(where: string, device: DeviceLike | undefined): Device {
  return usableDevice(where, device === undefined ? defaultDevice() : device);
}

/** Where an op runs: with its operands. As in PyTorch, a scalar on the CPU may join tensors anywhere. */
export function commonDevice(where: string, operands: readonly unknown[]): Device {
  let first: View | undefined;
  for (const operand of operands) {
    if (!(operand instanceof View) || (operand.shape.length === 0 && operand.device.kind === "cpu")) continue;
    first ??= operand;
    if (operand.device === first.device) continue;
    const problem = `got ${formatType(first)} on ${first.device} and ${formatType(operand)} on ${operand.device}. Move one with copyTo().`;
    throw new NodegradError("DEVICE_MISMATCH", where, problem);
  }
  return first?.device ?? cpuDevice();
}
