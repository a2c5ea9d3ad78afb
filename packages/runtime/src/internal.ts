export { DeviceMemory } from "./device-memory.js";
export { API_VERSION, FUNCTION_TABLE } from "./function-table.js";
export { allocateBytes, requireMemory, roomLeft } from "./host-memory.js";
export { probeOutputs } from "./probe.js";
export { type ListedRun, RunList } from "./run-list.js";
export { selfTest } from "./self-test.js";
export { defaultThreadCount } from "./threads/count.js";
export { type GpuCounters, gpuCounters } from "./traffic.js";
