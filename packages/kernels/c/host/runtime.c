// The one custom op, "Kernel" in the domain "nodegrad", through which ONNX Runtime calls every kernel.
//
// Its attribute "words" has the kernel's number, the threads, the number of outputs, each output's rank and sizes, and
// then the kernel's own settings. A word of -n stands for entry n - 1 of input 0, which holds the symbolic sizes.
// Input 1 is empty, and so is one more output if there is one. They chain the nodes, since the runtime keeps to no
// order but that of the data.
#include "../core/call.h"
#include "runtime-api.h"
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { STATUS_FAIL = 1, ANY_TYPE = 0, VARIADIC = 2, DEFAULT_MEMORY = 0, OWN_INPUTS = 2, MOST_WORDS = 2048 };

static const AnyFunction *_Atomic functions;

#define DECLARE(position, Result, name, parameters)                                                                    \
  static inline Result(*name(void)) parameters {                                                                       \
    return (Result(*) parameters)functions[position];                                                                  \
  }
RUNTIME_FUNCTIONS(DECLARE)

typedef struct {
  void *allocator;
  size_t word_count;
  Size words[];
} Node;

typedef struct {
  void *context;
  void *allocator;
  /** The runtime's own reason, if it failed. */
  Status status;
} Host;

void *host_allocate(Call *call, size_t bytes) {
  Host *host = call->host;
  void *block = NULL;
  host->status = AllocatorAlloc()(host->allocator, bytes, &block);
  return host->status ? NULL : block;
}

void host_free(Call *call, void *block) {
  ReleaseStatus()(AllocatorFree()(((Host *)call->host)->allocator, block));
}

void host_parallel(Call *call, void (*work)(void *, size_t), size_t workers, void *context) {
  Host *host = call->host;
  host->status = KernelContext_ParallelFor()(host->context, work, workers, 0, context);
  require(call, !host->status, "its threads failed");
}

static Status failure(const char *problem) {
  char message[200];
  snprintf(message, sizeof message, "A kernel of nodegrad's refused its job: %s", problem);
  return CreateStatus()(STATUS_FAIL, message);
}

static Status read_tensor(void *value, Tensor *tensor) {
  if (!value) return failure("a tensor is missing");
  const int64_t *sizes;
  size_t rank;
  int type;
  Status status = GetTensorElementTypeAndShapeDataReference()(value, &type, &sizes, &rank);
  if (status) return status;
  *tensor = (Tensor){.count = 1, .type = type};
  for (size_t axis = 0; axis < rank; axis++) tensor->count *= sizes[axis];
  return GetTensorMutableData()(value, &tensor->data);
}

static Status read_input(void *context, size_t index, Tensor *tensor) {
  void *value = NULL;
  Status status = KernelContext_GetInput()(context, index, &value);
  return status ? status : read_tensor(value, tensor);
}

static Status fill_in_sizes(const Node *node, void *context, Size *words) {
  Tensor sizes = {0};
  for (size_t at = 0; at < node->word_count; at++) {
    words[at] = node->words[at];
    if (words[at] >= 0) continue;
    Status status = sizes.data ? NULL : read_input(context, 0, &sizes);
    if (status) return status;
    if (sizes.type != INT64 || words[at] < -sizes.count) return failure("a symbolic size is missing");
    words[at] = ((const Size *)sizes.data)[-words[at] - 1];
  }
  return NULL;
}

/** Leaves `call->words` at the kernel's own settings. */
static Status make_outputs(void *context, Call *call, bool has_link) {
  for (int index = 0; index < call->output_count; index++) {
    Size rank = call->word_count > 0 ? call->words[0] : -1;
    if (rank < 0 || rank >= call->word_count) return failure("an output has no shape");
    void *value = NULL;
    Status status = KernelContext_GetOutput()(context, index, call->words + 1, rank, &value);
    if (status || (status = read_tensor(value, &call->outputs[index]))) return status;
    call->words += rank + 1;
    call->word_count -= rank + 1;
  }
  void *link;
  return has_link ? KernelContext_GetOutput()(context, call->output_count, &(int64_t){0}, 1, &link) : NULL;
}

static Status compute(void *kernel, void *context) {
  const Node *node = kernel;
  Size words[MOST_WORDS];
  size_t inputs;
  size_t outputs;
  Status status;
  if ((status = fill_in_sizes(node, context, words)) || (status = KernelContext_GetInputCount()(context, &inputs)) ||
      (status = KernelContext_GetOutputCount()(context, &outputs)))
    return status;
  if (inputs - OWN_INPUTS > MOST_TENSORS || words[2] > MOST_TENSORS || outputs - words[2] > 1)
    return failure("it has the wrong number of tensors");

  Host host = {context, node->allocator, NULL};
  Call call;
  call.host = &host;
  call.threads = least(words[1], INT32_MAX);
  call.words = words + 3;
  call.word_count = node->word_count - 3;
  call.input_count = inputs - OWN_INPUTS;
  call.output_count = words[2];
  for (int index = 0; index < call.input_count; index++)
    if ((status = read_input(context, index + OWN_INPUTS, &call.inputs[index]))) return status;
  if ((status = make_outputs(context, &call, outputs > (size_t)words[2]))) return status;
  const char *problem = run_kernel(words[0], &call);
  return host.status ? host.status : problem ? failure(problem) : NULL;
}

static void destroy(void *kernel) {
  if (kernel) ReleaseAllocator()(((Node *)kernel)->allocator);
  free(kernel);
}

static Status create(const void *op, const void *api, const void *info, void **kernel) {
  size_t count = 0;
  Status status = KernelInfoGetAttributeArray_int64()(info, "words", NULL, &count);
  if (status) return status;
  if (count < 3 || count > MOST_WORDS) return failure("it has too few or too many settings");
  Node *node = calloc(1, sizeof *node + count * sizeof(Size));
  if (!node) return failure("Failed to allocate memory");
  node->word_count = count;
  status = KernelInfoGetAttributeArray_int64()(info, "words", node->words, &count);
  if (status || (status = KernelInfoGetAllocator()(info, DEFAULT_MEMORY, &node->allocator)))
    free(node);
  else
    *kernel = node;
  return status;
}

static const char *name(const void *op) {
  return "Kernel";
}
static const char *provider(const void *op) {
  return "CPUExecutionProvider";
}
static int any_type(const void *op, size_t index) {
  return ANY_TYPE;
}
static size_t one_list(const void *op) {
  return 1;
}
static int variadic(const void *op, size_t index) {
  return VARIADIC;
}
static int default_memory(const void *op, size_t index) {
  return DEFAULT_MEMORY;
}
static int at_least_one(const void *op) {
  return 1;
}
static int mixed_types(const void *op) {
  return false;
}

static const CustomOp OP = {
    .version = API_VERSION,
    .GetName = name,
    .GetExecutionProviderType = provider,
    .GetInputType = any_type,
    .GetInputTypeCount = one_list,
    .GetOutputType = any_type,
    .GetOutputTypeCount = one_list,
    .KernelDestroy = destroy,
    .GetInputCharacteristic = variadic,
    .GetOutputCharacteristic = variadic,
    .GetInputMemoryType = default_memory,
    .GetVariadicInputMinArity = at_least_one,
    .GetVariadicInputHomogeneity = mixed_types,
    .GetVariadicOutputMinArity = at_least_one,
    .GetVariadicOutputHomogeneity = mixed_types,
    .CreateKernelV2 = create,
    .KernelComputeV2 = compute,
};

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
    Status RegisterCustomOps(void *options, const ApiBase *base) {
  // It must outlive every session. Threads that race here make one each.
  static void *_Atomic shared_domain;
  functions = base->GetApi(API_VERSION);
  void *domain = shared_domain;
  if (!domain) {
    Status status = CreateCustomOpDomain()("nodegrad", &domain);
    if (status || (status = CustomOpDomain_Add()(domain, &OP))) return status;
    shared_domain = domain;
  }
  return AddCustomOpDomain()(options, domain);
}
