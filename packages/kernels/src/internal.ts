export { type Compiler, compile, compilePlatform, sourcesIn } from "./compile.js";
export { libraryName, PLATFORMS, setsOf, thisPlatform } from "./platforms.js";
