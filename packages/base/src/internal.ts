export * from "./arguments.js";
export * from "./errors.js";
export * from "./files.js";
