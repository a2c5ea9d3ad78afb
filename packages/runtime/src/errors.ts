import { CodedError } from "@nodegrad/base";

export type RuntimeErrorCode = "RUNTIME_UNAVAILABLE" | "RUNTIME_FAILURE" | "RUNTIME_MISUSE";

/** ONNX Runtime could not be loaded, reported a failure, or was about to get an argument that would crash it. */
export class RuntimeError extends CodedError<RuntimeErrorCode> {
  override readonly name: string = "RuntimeError";
}
