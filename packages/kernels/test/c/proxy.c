// With host/runtime.c, a library whose kernels run in another process: the shell command DRIVER.
#include "messages.h"
#include <spawn.h>
#include <unistd.h>

extern char **environ;
static FILE *requests;
static FILE *replies;

static bool start_driver(void) {
  int down[2];
  int up[2];
  if (pipe(down) != 0 || pipe(up) != 0) return false;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, down[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, up[1], STDOUT_FILENO);
  posix_spawn_file_actions_addclose(&actions, down[1]);
  pid_t driver;
  if (posix_spawn(&driver, "/bin/sh", &actions, NULL, (char *[]){"sh", "-c", DRIVER, NULL}, environ) != 0) return false;
  close(down[0]);
  close(up[1]);
  requests = fdopen(down[1], "w");
  replies = fdopen(up[0], "r");
  return true;
}

static void send_tensors(const Tensor *tensors, int count, bool with_data) {
  send_size(requests, count);
  for (const Tensor *tensor = tensors; tensor < tensors + count; tensor++) {
    send_size(requests, tensor->type);
    send_size(requests, tensor->count);
    if (with_data) fwrite(tensor->data, 1, bytes_of(tensor), requests);
  }
}

const char *run_kernel(Size kernel, Call *call) {
  static char problem[PROBLEM_BYTES];
  if (!requests && !start_driver()) return "the driver did not start";
  send_size(requests, kernel);
  send_size(requests, call->word_count);
  fwrite(call->words, sizeof(Size), call->word_count, requests);
  send_tensors(call->inputs, call->input_count, true);
  send_tensors(call->outputs, call->output_count, false);
  fflush(requests);
  bool is_alive = receive(replies, problem, sizeof problem);
  for (int at = 0; at < call->output_count && is_alive; at++)
    is_alive = receive(replies, call->outputs[at].data, bytes_of(&call->outputs[at]));
  if (is_alive) return problem[0] ? problem : NULL;
  requests = NULL;
  return "the driver has died";
}

void refuse(Call *call, const char *problem) {
  abort();
}
