// A library of its own, which any processor can run, and which tells which of the others can.
#include "../core/processor.h"

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
    int nodegrad_processor(void) {
  return processor_features();
}
