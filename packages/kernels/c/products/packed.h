// A frozen matrix in fewer bits, which is widened as it is read. graph/src/ops/core/packed.ts has the layouts.
#pragma once
#include "../core/call.h"

typedef enum { NOT_PACKED, HALVES, BYTES, NIBBLES } Packing;

/** So many weights of a row share a scale. Every row has whole groups. */
enum { GROUP = 32, GROUP_VECTORS = GROUP / LANES };

typedef struct {
  Packing packing;
  Size rows;
  Size columns;
  const char *data;
  const uint16_t *scales;
} Weight;

/** A packing, and then the one or two tensors that it has. */
Weight take_weight(Call *call, Size rows, Size columns);
Weight some_rows(const Weight *weight, Size first, Size rows);
void copy_row(float *to, const Weight *weight, Size row);

/** As `pack_panels`, for offsets that count weights. Either the steps or the columns are a run. */
void pack_widened(float *to, Size panel, Size depth_room, const Weight *from, const Size *steps, Size depth,
                  const Size *columns, Size width);

/** For no more rows than this, a product takes as long as reading its weight. */
enum { FEW_ROWS = 8 };

/** c [height, weight's rows] = a weightᵀ + bias, with no copy of the weight. */
void multiply_few(Call *call, float *c, const float *a, Size a_row, Size height, const Weight *weight,
                  const float *bias);
