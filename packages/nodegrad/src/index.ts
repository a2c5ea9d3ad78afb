export { CodedError } from "@nodegrad/base";
export * from "@nodegrad/data";
export * from "@nodegrad/device";
export * from "@nodegrad/distributed";
export * from "@nodegrad/layers";
export * from "@nodegrad/models";
export * from "@nodegrad/onnx";
export * from "@nodegrad/optimizers";
export {
  type KernelsName,
  kernelsInUse,
  RuntimeError,
  type RuntimeErrorCode,
  runtimeVersion,
  setThreadCount,
  threadCount,
} from "@nodegrad/runtime";
export * from "@nodegrad/tasks";
export * from "@nodegrad/tensor";
export * from "@nodegrad/train";
export * from "@nodegrad/transform";
