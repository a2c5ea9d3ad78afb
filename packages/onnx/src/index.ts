export type { LoraOptions, Paths } from "@nodegrad/layers";
export type { DynamicAxes } from "./export/axes.js";
export { type LoadOnnxOptions, loadOnnx } from "./load.js";
export type { OnnxModule, OnnxNode } from "./module.js";
export { type SaveOnnxOptions, saveOnnx } from "./save.js";
export type { OnnxInputs, OnnxPort } from "./signature.js";
export type { OutputNames } from "./surgery/outputs.js";
export type { TieOptions } from "./surgery/ties.js";
