export type { Size2d } from "./arguments.js";
export { CodedError, type ErrorCode, NodegradError } from "./errors.js";
