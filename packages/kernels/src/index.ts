export { chooseKernels, type Kernels, type KernelsName, librariesFolder, usableKernels } from "./find.js";
export type { InstructionSet } from "./platforms.js";
