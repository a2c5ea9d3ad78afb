export { constantParameter, newParameter, uniformParameter, withBlankParameters } from "./initialize.js";
export { Adapter, adaptable, adapterOf, isInputsFirst } from "./lora/adapter.js";
export {
  addAdapters,
  dropAdapters,
  HEADS,
  type Heads,
  LORA,
  type LoraHost,
  type LoraSettings,
  loraPaths,
  whileMerged,
} from "./lora/lora.js";
export { contentsOf, isAtOrUnder, tensorsByAnyPath } from "./module/fields.js";
export { FIT_STATE } from "./module/fitting.js";
export { inMode } from "./module/modes.js";
export { buffersBeside } from "./module/owners.js";
export { choose } from "./module/paths.js";
export { overwriteState, stateOf, storedTensors } from "./module/state.js";
export { joinHeads, splitHeads } from "./sequences/attention.js";
export { frequenciesOf } from "./sequences/rotary-scalings.js";
