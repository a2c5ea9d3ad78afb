export { contentsOf } from "./module/fields.js";
export { FIT_STATE } from "./module/fitting.js";
export { inMode } from "./module/modes.js";
export { buffersBeside } from "./module/owners.js";
export { overwriteState, stateOf, storedTensors } from "./module/state.js";
