// An elementwise program over a product's result, which runs on each band of rows while that is in the cache.
#pragma once
#include "../elementwise/program.h"
#include "contraction.h"

typedef struct {
  Program program;
  /** Stream 0 is the product. Each has a stride of 1 along its rows. */
  float *streams[MOST_TENSORS];
  Size row_strides[MOST_TENSORS];
  /** For a sum over the rows, where it goes. Its stream is then [bands, columns]. */
  float *totals[MOST_TENSORS];
} Epilogue;

/** For a result [rows, columns]. It gives where the product goes, which may be one of the program's outputs. */
float *take_epilogue(Call *call, Epilogue *epilogue, const Axes *shape);
Follower follower_of(const Epilogue *epilogue);
void finish_epilogue(Call *call, const Epilogue *epilogue, const Axes *shape);
