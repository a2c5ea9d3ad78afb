#include "epilogue.h"

float *take_epilogue(Call *call, Epilogue *epilogue, const Axes *shape) {
  require(call, shape->rank == 2, "only a matrix can have an epilogue");
  Size columns = shape->sizes[1];
  // 0 if the product is an output of its own.
  int home = take_size_in(call, 0, MOST_TENSORS - 1);
  if (home == 0) epilogue->streams[0] = take_output(call, FLOAT32, count_of(shape));
  epilogue->row_strides[0] = columns;
  int inputs = take_size_in(call, 1, MOST_TENSORS - 1);
  for (int at = 1; at < inputs; at++) {
    Axes view = *shape;
    epilogue->streams[at] = take_view(call, take_tensor(call), FLOAT32, &view);
    epilogue->row_strides[at] = view.strides[0];
    require(call, view.strides[1] == 1, "an epilogue's input must lie along its rows");
  }
  int end = inputs + take_size_in(call, 1, MOST_TENSORS - inputs);
  Size sums = 0;
  for (int at = inputs; at < end; at++) {
    bool is_sum = take_flag(call);
    epilogue->streams[at] = take_output(call, FLOAT32, is_sum ? columns : count_of(shape));
    epilogue->totals[at] = is_sum ? epilogue->streams[at] : NULL;
    epilogue->row_strides[at] = is_sum ? 0 : columns;
    sums += is_sum;
  }
  take_program(call, &epilogue->program, inputs, end - inputs);
  require(call, home == 0 || (home >= inputs && home < end && !epilogue->totals[home]), "the product has no place");

  Size floats = divide_up(shape->sizes[0], BAND) * columns;
  float *parts = take_scratch(call, sums * floats);
  for (int at = inputs; at < end; at++)
    if (epilogue->totals[at]) epilogue->streams[at] = parts + --sums * floats;
  return epilogue->streams[0] = epilogue->streams[home];
}

static void follow(const void *context, Size row, Size rows, Size column, Size columns, float *room) {
  const Epilogue *epilogue = context;
  const Program *program = &epilogue->program;
  float *streams[MOST_TENSORS];
  for (int at = 0; at < program->streams; at++) {
    streams[at] = epilogue->streams[at] + row * epilogue->row_strides[at] + column;
    if (at < program->first_output || !epilogue->totals[at]) continue;
    streams[at] += row / BAND * epilogue->row_strides[0];
    fill_floats(streams[at], splat(0), columns);
  }
  start_program(program, room);
  for (; rows > 0; rows--) {
    for (int at = 1; at < program->streams && rows > 2; at++)
      for (Size place = 0; place < columns && epilogue->row_strides[at] > 0; place += LINE)
        __builtin_prefetch(streams[at] + 2 * epilogue->row_strides[at] + place, 0, 2);
    run_program(program, room, streams, columns);
    for (int at = 0; at < program->streams; at++) streams[at] += epilogue->row_strides[at];
  }
}

Follower follower_of(const Epilogue *epilogue) {
  const Program *program = &epilogue->program;
  Follower follower = {follow, epilogue, program_floats(program), false};
  for (int at = program->first_output; at < program->streams; at++)
    follower.needs_whole_bands |= epilogue->totals[at] != NULL;
  return follower;
}

void finish_epilogue(Call *call, const Epilogue *epilogue, const Axes *shape) {
  for (int at = epilogue->program.first_output; at < epilogue->program.streams; at++)
    if (epilogue->totals[at])
      add_parts(call, epilogue->totals[at], epilogue->streams[at], divide_up(shape->sizes[0], BAND), shape->sizes[1]);
}
