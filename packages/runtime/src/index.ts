export { runtimeVersion } from "./api.js";
export type { Port, SizedPort, Sizes } from "./bindings.js";
export { RuntimeError, type RuntimeErrorCode } from "./errors.js";
export { Memory, type Region } from "./memory.js";
export type { Gpu, NodeOnCpu } from "./providers.js";
export { Session, type SessionOptions } from "./session.js";
export { setThreadCount, threadCount } from "./threads/count.js";
export type { PendingRun } from "./threads/run-thread.js";
