export type ErrorCode =
  | "INVALID_ARGUMENT"
  | "SHAPE_MISMATCH"
  | "DTYPE_MISMATCH"
  | "DEVICE_MISMATCH"
  | "INDEX_OUT_OF_RANGE"
  | "TOO_LARGE"
  | "OUT_OF_MEMORY"
  | "NOT_DIFFERENTIABLE"
  | "NOT_FINITE"
  | "TRACED_VALUE"
  | "ASYNC_TRACE"
  | "STALE_TRACE"
  | "STATE_MISMATCH"
  | "BUSY"
  | "DUPLICATE_TRANSFORM"
  | "MISSING_TRANSFORM"
  | "EXPORT_FAILED"
  | "WRITE_FAILED"
  | "DOWNLOAD_FAILED"
  | "BAD_FILE"
  | "UNSUPPORTED";

/** The base of every error class in nodegrad. `code` is stable, and the message is not. */
export abstract class CodedError<Code extends string = string> extends Error {
  readonly code: Code;

  constructor(code: Code, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A mistake in what nodegrad was given. The message starts with where it was noticed. */
export class NodegradError extends CodedError<ErrorCode> {
  override readonly name: string = "NodegradError";

  constructor(code: ErrorCode, where: string, problem: string, options?: ErrorOptions) {
    super(code, `${where}: ${problem}`, options);
  }
}
