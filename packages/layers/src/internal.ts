export { contentsOf } from "./fields.js";
export { inMode } from "./modes.js";
export { buffersBeside } from "./owners.js";
export { overwriteState, stateOf, storedTensors } from "./state.js";
