export * from "./arguments.js";
export * from "./errors.js";
export * from "./files.js";
export * from "./held.js";
export * from "./json.js";
export { clearLeftovers, clearPartialsOf } from "./partial.js";
export * from "./paths.js";
export * from "./progress.js";
