// Runs kernels outside Node, under a sanitizer or an emulator. Every tensor is a block of exactly its size, and outputs
// and scratch start as NaN. Each call is made on 1, 2 and 7 threads, which must give the same bits.
#include "messages.h"
#include <pthread.h>

static const int THREADS[] = {1, 2, 7};
/** A call with settings that were garbled on purpose may ask for any amount. */
static const size_t MOST_BYTES = 1 << 28;

void *host_allocate(Call *call, size_t bytes) {
  void *block;
  return bytes <= MOST_BYTES && posix_memalign(&block, 64, bytes) == 0 ? memset(block, 0xff, bytes) : NULL;
}

void host_free(Call *call, void *block) {
  free(block);
}

typedef struct {
  pthread_t thread;
  void (*work)(void *, size_t);
  void *context;
  size_t index;
} Worker;

static void *start_worker(void *argument) {
  Worker *worker = argument;
  worker->work(worker->context, worker->index);
  return NULL;
}

void host_parallel(Call *call, void (*work)(void *, size_t), size_t count, void *context) {
  Worker workers[7];
  for (size_t at = 0; at < count; at++) {
    workers[at] = (Worker){.work = work, .context = context, .index = at};
    if (pthread_create(&workers[at].thread, NULL, start_worker, &workers[at]) != 0) abort();
  }
  for (size_t at = 0; at < count; at++) pthread_join(workers[at].thread, NULL);
}

static Size receive_size(void) {
  Size size;
  if (!receive(stdin, &size, sizeof size)) exit(0);
  return size;
}

static int receive_tensors(Tensor *tensors, bool with_data) {
  int count = receive_size();
  for (Tensor *tensor = tensors; tensor < tensors + count; tensor++) {
    tensor->type = receive_size();
    tensor->count = receive_size();
    tensor->data = malloc(bytes_of(tensor));
    if (with_data && !receive(stdin, tensor->data, bytes_of(tensor))) abort();
  }
  return count;
}

/** Which of two NaNs an instruction passes on depends on how the compiler ordered its operands. */
static bool same_bits(const Tensor *tensor, const void *before) {
  if (tensor->type != FLOAT32) return memcmp(tensor->data, before, bytes_of(tensor)) == 0;
  const float *a = tensor->data;
  const float *b = before;
  for (Size at = 0; at < tensor->count; at++)
    if (memcmp(a + at, b + at, sizeof(float)) != 0 && (a[at] == a[at] || b[at] == b[at])) return false;
  return true;
}

static const char *run_on_all(Size kernel, Call *call, void **first) {
  for (size_t turn = 0; turn < sizeof THREADS / sizeof *THREADS; turn++) {
    for (int at = 0; at < call->output_count; at++) memset(call->outputs[at].data, 0xff, bytes_of(&call->outputs[at]));
    call->threads = THREADS[turn];
    const char *problem = run_kernel(kernel, call);
    if (problem) return problem;
    for (int at = 0; at < call->output_count; at++) {
      if (turn == 0) memcpy(first[at], call->outputs[at].data, bytes_of(&call->outputs[at]));
      if (!same_bits(&call->outputs[at], first[at])) return "more threads gave other bits";
    }
  }
  return NULL;
}

int main(void) {
  static Call call;
  for (;;) {
    Size kernel = receive_size();
    call.word_count = receive_size();
    Size *words = malloc(call.word_count * sizeof(Size));
    if (!receive(stdin, words, call.word_count * sizeof(Size))) abort();
    call.words = words;
    call.input_count = receive_tensors(call.inputs, true);
    call.output_count = receive_tensors(call.outputs, false);
    void *first[MOST_TENSORS];
    for (int at = 0; at < call.output_count; at++) first[at] = malloc(bytes_of(&call.outputs[at]));

    const char *found = run_on_all(kernel, &call, first);
    char problem[PROBLEM_BYTES] = {0};
    snprintf(problem, sizeof problem, "%s", found ? found : "");
    fwrite(problem, 1, sizeof problem, stdout);
    for (int at = 0; at < call.output_count; at++) {
      fwrite(call.outputs[at].data, 1, bytes_of(&call.outputs[at]), stdout);
      free(call.outputs[at].data);
      free(first[at]);
    }
    fflush(stdout);
    for (int at = 0; at < call.input_count; at++) free(call.inputs[at].data);
    free(words);
  }
}
