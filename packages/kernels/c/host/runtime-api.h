// The little of ONNX Runtime's C API that the library needs. tools/src/check-c-api.ts compares it with the real header.
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { API_VERSION = 24 };

/** NULL is success. */
typedef void *Status;

/** Each function's position in OrtApi, its result, its name and its parameters. */
#define RUNTIME_FUNCTIONS(ENTRY)                                                                                       \
  ENTRY(0, Status, CreateStatus, (int, const char *))                                                                  \
  ENTRY(26, Status, CreateCustomOpDomain, (const char *, void **))                                                     \
  ENTRY(27, Status, CustomOpDomain_Add, (void *, const void *))                                                        \
  ENTRY(28, Status, AddCustomOpDomain, (void *, void *))                                                               \
  ENTRY(51, Status, GetTensorMutableData, (void *, void **))                                                           \
  ENTRY(75, Status, AllocatorAlloc, (void *, size_t, void **))                                                         \
  ENTRY(76, Status, AllocatorFree, (void *, void *))                                                                   \
  ENTRY(88, Status, KernelContext_GetInputCount, (const void *, size_t *))                                             \
  ENTRY(89, Status, KernelContext_GetOutputCount, (const void *, size_t *))                                            \
  ENTRY(90, Status, KernelContext_GetInput, (const void *, size_t, void **))                                           \
  ENTRY(91, Status, KernelContext_GetOutput, (void *, size_t, const int64_t *, size_t, void **))                       \
  ENTRY(93, void, ReleaseStatus, (Status *))                                                                           \
  ENTRY(132, void, ReleaseAllocator, (void *))                                                                         \
  ENTRY(163, Status, KernelInfoGetAttributeArray_int64, (const void *, const char *, int64_t *, size_t *))             \
  ENTRY(274, Status, KernelContext_ParallelFor, (const void *, void (*)(void *, size_t), size_t, size_t, void *))      \
  ENTRY(278, Status, KernelInfoGetAllocator, (const void *, int, void **))                                             \
  ENTRY(414, Status, GetTensorElementTypeAndShapeDataReference, (const void *, int *, const int64_t **, size_t *))

typedef void (*AnyFunction)(void);

typedef struct {
  const AnyFunction *(*GetApi)(uint32_t version);
} ApiBase;

/** OrtCustomOp. */
typedef struct {
  uint32_t version;
  AnyFunction CreateKernel;
  const char *(*GetName)(const void *);
  const char *(*GetExecutionProviderType)(const void *);
  int (*GetInputType)(const void *, size_t);
  size_t (*GetInputTypeCount)(const void *);
  int (*GetOutputType)(const void *, size_t);
  size_t (*GetOutputTypeCount)(const void *);
  AnyFunction KernelCompute;
  void (*KernelDestroy)(void *);
  int (*GetInputCharacteristic)(const void *, size_t);
  int (*GetOutputCharacteristic)(const void *, size_t);
  int (*GetInputMemoryType)(const void *, size_t);
  int (*GetVariadicInputMinArity)(const void *);
  int (*GetVariadicInputHomogeneity)(const void *);
  int (*GetVariadicOutputMinArity)(const void *);
  int (*GetVariadicOutputHomogeneity)(const void *);
  Status (*CreateKernelV2)(const void *, const void *, const void *, void **);
  Status (*KernelComputeV2)(void *, void *);
  AnyFunction InferOutputShapeFn;
  AnyFunction GetStartVersion;
  AnyFunction GetEndVersion;
  AnyFunction GetMayInplace;
  AnyFunction ReleaseMayInplace;
  AnyFunction GetAliasMap;
  AnyFunction ReleaseAliasMap;
} CustomOp;
