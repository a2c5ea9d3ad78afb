// proxy.c sends each call down a pipe to driver.c: the kernel, its words, its inputs, and the types of its outputs.
// Back come a problem, which is empty if there was none, and then the outputs.
#pragma once
#include "../../c/core/call.h"
#include <stdio.h>
#include <stdlib.h>

enum { PROBLEM_BYTES = 128 };

INLINE size_t bytes_of(const Tensor *tensor) {
  return tensor->count * bytes_in(tensor->type);
}
INLINE bool receive(FILE *from, void *data, size_t bytes) {
  return bytes == 0 || fread(data, bytes, 1, from) == 1;
}
INLINE void send_size(FILE *to, Size size) {
  fwrite(&size, sizeof size, 1, to);
}
