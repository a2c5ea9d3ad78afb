export { observingPasses, type PassObserver } from "./passes.js";
