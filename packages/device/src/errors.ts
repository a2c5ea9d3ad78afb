import { inspect } from "node:util";
import { CodedError } from "@nodegrad/base";

export type DeviceErrorCode =
  | "DEVICE_INVALID_ARGUMENT"
  | "DEVICE_NOT_FOUND"
  | "DEVICE_UNUSABLE"
  | "DEVICE_FROZEN"
  | "DEVICE_NONE_LEFT"
  | "DEVICE_LOCK_FAILED";

/** A device was misnamed, is absent or does not work, or the default could not be chosen. */
export class DeviceError extends CodedError<DeviceErrorCode> {
  override readonly name: string = "DeviceError";
}

export function invalidArgument(where: string, expected: string, got: unknown): DeviceError {
  const shown = typeof got === "string" ? JSON.stringify(got) : inspect(got, { depth: 1, breakLength: Infinity });
  return new DeviceError("DEVICE_INVALID_ARGUMENT", `${where}: expected ${expected}, but got ${shown}.`);
}
