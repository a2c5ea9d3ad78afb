export { contentsOf } from "./fields.js";
export { FIT_STATE } from "./fitting.js";
export { inMode } from "./modes.js";
export { buffersBeside } from "./owners.js";
export { overwriteState, stateOf, storedTensors } from "./state.js";
