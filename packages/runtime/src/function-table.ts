/** The oldest version of the C API that has every function below. Later versions only append to the table. */
export const API_VERSION = 24;

/** `out` is a pointer to a pointer or a size, that the function fills. It always comes last. */
export type Parameter = "pointer" | "string" | "int" | "size" | "out";
export type Result = "status" | "void" | "string" | "pointer";

type Entry = readonly [position: number, result: Result, ...parameters: Parameter[]];

/** Positions in `OrtApi`, and signatures. `tools/src/check-c-api.ts` compares them with the header. */
export const FUNCTION_TABLE = {
  GetErrorMessage: [2, "string", "pointer"],
  DisableTelemetryEvents: [6, "status", "pointer"],
  CreateSessionFromArray: [8, "status", "pointer", "pointer", "size", "pointer", "out"],
  Run: [9, "status", "pointer", "pointer", "pointer", "pointer", "size", "pointer", "size", "pointer"],
  CreateSessionOptions: [10, "status", "out"],
  EnableProfiling: [14, "status", "pointer", "pointer"],
  DisableMemPattern: [17, "status", "pointer"],
  SetSessionLogSeverityLevel: [22, "status", "pointer", "int"],
  SetSessionGraphOptimizationLevel: [23, "status", "pointer", "int"],
  SetIntraOpNumThreads: [24, "status", "pointer", "int"],
  CreateRunOptions: [39, "status", "out"],
  CreateTensorWithDataAsOrtValue: [49, "status", "pointer", "pointer", "size", "pointer", "size", "int", "out"],
  IsTensor: [50, "status", "pointer", "pointer"],
  GetTensorElementType: [60, "status", "pointer", "pointer"],
  GetDimensionsCount: [61, "status", "pointer", "out"],
  GetDimensions: [62, "status", "pointer", "pointer", "size"],
  GetTensorTypeAndShape: [65, "status", "pointer", "out"],
  CreateMemoryInfo: [68, "status", "string", "int", "int", "int", "out"],
  CreateCpuMemoryInfo: [69, "status", "int", "int", "out"],
  AllocatorAlloc: [75, "status", "pointer", "size", "out"],
  AllocatorFree: [76, "status", "pointer", "pointer"],
  ReleaseStatus: [93, "void", "pointer"],
  ReleaseSession: [95, "void", "pointer"],
  ReleaseValue: [96, "void", "pointer"],
  ReleaseRunOptions: [97, "void", "pointer"],
  ReleaseTensorTypeAndShapeInfo: [99, "void", "pointer"],
  ReleaseSessionOptions: [100, "void", "pointer"],
  DisablePerSessionThreads: [120, "status", "pointer"],
  CreateThreadingOptions: [121, "status", "out"],
  ReleaseThreadingOptions: [122, "void", "pointer"],
  AddSessionConfigEntry: [130, "status", "pointer", "string", "string"],
  CreateAllocator: [131, "status", "pointer", "pointer", "out"],
  ReleaseAllocator: [132, "void", "pointer"],
  CreateAndRegisterAllocator: [144, "status", "pointer", "pointer", "pointer"],
  SetGlobalIntraOpNumThreads: [147, "status", "pointer", "int"],
  SetGlobalInterOpNumThreads: [148, "status", "pointer", "int"],
  SetGlobalDenormalAsZero: [155, "status", "pointer"],
  CreateArenaCfg: [156, "status", "size", "int", "int", "int", "out"],
  ReleaseArenaCfg: [157, "void", "pointer"],
  SetCurrentGpuDeviceId: [160, "status", "int"],
  AddRunConfigEntry: [165, "status", "pointer", "string", "string"],
  SessionOptionsAppendExecutionProvider_CUDA_V2: [204, "status", "pointer", "pointer"],
  CreateCUDAProviderOptions: [205, "status", "out"],
  UpdateCUDAProviderOptions: [206, "status", "pointer", "pointer", "pointer", "size"],
  ReleaseCUDAProviderOptions: [208, "void", "pointer"],
  SessionOptionsAppendExecutionProvider: [216, "status", "pointer", "string", "pointer", "pointer", "size"],
  CreateAndRegisterAllocatorV2: [
    259,
    "status",
    "pointer",
    "string",
    "pointer",
    "pointer",
    "pointer",
    "pointer",
    "size",
  ],
  CreateKeyValuePairs: [295, "void", "pointer"],
  AddKeyValuePair: [296, "void", "pointer", "string", "string"],
  GetKeyValue: [297, "string", "pointer", "string"],
  ReleaseKeyValuePairs: [300, "void", "pointer"],
  GetEpApi: [317, "pointer"],
  AllocatorGetStats: [319, "status", "pointer", "out"],
  CreateEnvWithOptions: [406, "status", "pointer", "out"],
  Session_GetEpGraphAssignmentInfo: [407, "status", "pointer", "pointer", "out"],
  EpAssignedSubgraph_GetEpName: [408, "status", "pointer", "out"],
  EpAssignedSubgraph_GetNodes: [409, "status", "pointer", "pointer", "out"],
  EpAssignedNode_GetName: [410, "status", "pointer", "out"],
  EpAssignedNode_GetOperatorType: [412, "status", "pointer", "out"],
} as const satisfies Record<string, Entry>;

/** The position of `GetEnvConfigEntries` in `OrtEpApi`, the table that `GetEpApi` gives. */
export const GET_ENV_CONFIG_ENTRIES = 49;
