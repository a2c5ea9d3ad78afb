// A program over a shape. Its inputs are views, which may broadcast. Each output is dense, and has either the whole
// shape or is a sum over the summed axes.
//
// A tile is the last axes, and a piece of the one before them. A task takes a run of tiles. Those that add to the same
// sums follow one another, so sums stay in a buffer of a tile's size until they are done.
#include "../core/kernels.h"
#include "program.h"

enum { TILE = 1024, TILES_IN_A_TASK = 16, MOST_TERMS = 128, FAR_FLOATS = 16384, MOST_STREAMS = MOST_TENSORS };

typedef struct {
  char *data;
  Type type;
  bool is_sum;
  /** Whether a tile of it is a run of 32-bit values, which the program can use where they lie. */
  bool is_direct;
  Axes axes;
} Stream;

typedef struct {
  Program program;
  Stream streams[MOST_STREAMS];
  Axes shape;
  bool is_summed[MOST_RANK];
  /** The axis of which a tile has a piece, that piece's length, and the elements in each of its entries. */
  int cut;
  Size piece;
  Size inner;
  /** The axes up to `cut`, from the slowest to the fastest, and the number of tiles along each. */
  int order[MOST_RANK];
  Size tiles_along[MOST_RANK];
  /** There are `groups` of `terms` tiles that add to the same sums. A task has some groups, or a part of one. */
  Size groups;
  Size terms;
  Size groups_in_a_task;
  Size parts;
  Size sum_count;
} Job;

typedef uint8_t Bytes __attribute__((vector_size(LANES), aligned(1)));

static void store_bools(char *to, const float *masks, Size count) {
  Size at = 0;
  for (; at + LANES <= count; at += LANES)
    *(Bytes *)(to + at) = __builtin_convertvector((Ints)load(masks + at) & 1, Bytes);
  for (; at < count; at++) to[at] = ((const uint32_t *)masks)[at] & 1;
}

/** Copies a tile of a view, from `axis` on, and gives the end of the copy. */
static float *gather(const Stream *stream, const char *from, int axis, Size length, float *to) {
  const Axes *axes = &stream->axes;
  Size stride = axes->strides[axis];
  if (axis < axes->rank - 1) {
    float *first = to;
    to = gather(stream, from, axis + 1, axes->sizes[axis + 1], to);
    Size entry = to - first;
    for (Size at = 1; at < length; at++, to += entry) {
      if (stride == 0)
        copy_floats(to, first, entry);
      else
        gather(stream, from + at * stride * bytes_in(stream->type), axis + 1, axes->sizes[axis + 1], to);
    }
    return to;
  }
  Size bytes = bytes_in(stream->type);
  if (stride == 0) {
    fill_floats(to, (Floats)(lane_of(from, stream->type) + (Words){0}), length);
  } else if (stride == 1 && bytes == 4) {
    copy_floats(to, (const float *)from, length);
  } else {
    Size at = 0;
    for (; stride == 1 && bytes == 1 && at + LANES <= length; at += LANES)
      store(to + at, (Floats)(__builtin_convertvector(*(const Bytes *)(from + at), Ints) != 0));
    for (; at < length; at++) ((uint32_t *)to)[at] = lane_of(from + at * stride * bytes, stream->type);
  }
  return to + length;
}

/** [outer, terms, inner] to [outer, inner], in place. */
static void sum_middle(float *values, Size outer, Size terms, Size inner) {
  for (Size row = 0; row < outer; row++) {
    float *from = values + row * terms * inner;
    if (inner == 1) {
      Floats total = {0};
      for (Size at = 0; at < terms; at += LANES) total += load_first(from + at, terms - at);
      values[row] = sum_of_lanes(total);
      continue;
    }
    // By halves, so that even a few channels fill the vectors.
    for (Size left = terms; left > 1; left -= left / 2)
      add_floats(from, from + (left - left / 2) * inner, left / 2 * inner);
    if (row > 0 && terms > 1) copy_floats(values + row * inner, from, inner);
  }
}

static void finish_sum(const Job *job, float *tile, Size length, float *to) {
  Size outer = 1;
  Size inner = length * job->inner;
  for (int axis = job->cut; axis < job->shape.rank; axis++) {
    Size size = axis == job->cut ? length : job->shape.sizes[axis];
    inner /= size;
    if (job->is_summed[axis])
      sum_middle(tile, outer, size, inner);
    else
      outer *= size;
  }
  copy_floats(to, tile, outer);
}

static void run_tiles(const void *context, Size index, float *scratch) {
  const Job *job = context;
  const Program *program = &job->program;
  Size part = index % job->parts;
  Size first_group = index / job->parts * job->groups_in_a_task;
  Size groups = least(job->groups_in_a_task, job->groups - first_group);
  Size first_term = job->terms * part / job->parts;
  Size terms = job->terms * (part + 1) / job->parts - first_term;

  Size places[MOST_RANK];
  Size rest = first_group * job->terms + first_term;
  for (int at = job->cut; at >= 0; at--) {
    places[job->order[at]] = rest % job->tiles_along[job->order[at]];
    rest /= job->tiles_along[job->order[at]];
  }
  start_program(program, scratch);
  Size tile_floats = round_up(job->piece * job->inner, 16);
  float *buffers = scratch + program_floats(program);
  float *tiles[MOST_STREAMS];
  char *addresses[MOST_STREAMS];
  // A broadcast input often has the same tile as before, which is then not copied again.
  const char *gathered[MOST_STREAMS];
  for (int at = 0; at < program->first_output; at++) gathered[at] = NULL;
  Size gathered_lengths[MOST_STREAMS];

  for (Size group = 0; group < groups; group++) {
    for (Size term = 0; term < terms; term++) {
      Size length = least(job->piece, job->shape.sizes[job->cut] - places[job->cut] * job->piece);
      for (int at = 0; at < program->streams; at++) {
        const Stream *stream = &job->streams[at];
        Size offset = places[job->cut] * job->piece * stream->axes.strides[job->cut];
        for (int axis = 0; axis < job->cut; axis++) offset += places[axis] * stream->axes.strides[axis];
        addresses[at] = stream->data + offset * bytes_in(stream->type);
        tiles[at] = stream->is_direct ? (float *)addresses[at] : buffers + at * tile_floats;
        if (stream->is_sum && term == 0) fill_floats(tiles[at], splat(0), tile_floats);
        if (at >= program->first_output || stream->is_direct) continue;
        if (gathered[at] == addresses[at] && gathered_lengths[at] >= length) continue;
        gather(stream, addresses[at], job->cut, length, tiles[at]);
        gathered[at] = addresses[at];
        gathered_lengths[at] = length;
      }
      run_program(program, scratch, tiles, length * job->inner);
      for (int at = program->first_output; at < program->streams; at++) {
        if (job->streams[at].is_sum && term == terms - 1) {
          float *to = (float *)addresses[at] + part * job->sum_count;
          finish_sum(job, tiles[at], job->is_summed[job->cut] ? job->piece : length, to);
        } else if (job->streams[at].type == BOOL) {
          store_bools(addresses[at], tiles[at], length * job->inner);
        }
      }
      for (int at = job->cut; at >= 0 && ++places[job->order[at]] == job->tiles_along[job->order[at]]; at--)
        places[job->order[at]] = 0;
    }
  }
}

/** As large a tile as fits, of whole chunks if that is possible. */
static void choose_tiles(Job *job) {
  const Axes *shape = &job->shape;
  job->cut = shape->rank - 1;
  job->inner = 1;
  while (job->cut > 0 && job->inner * shape->sizes[job->cut] <= TILE) job->inner *= shape->sizes[job->cut--];
  Size unit = CHUNK / least(job->inner & -job->inner, CHUNK);
  if (unit * job->inner > 2 * TILE) unit = 1;
  job->piece =
      least(even_block(shape->sizes[job->cut], most(TILE / job->inner / unit, 1) * unit, unit), shape->sizes[job->cut]);

  int placed = 0;
  job->groups = job->terms = 1;
  for (int summed = 0; summed <= 1; summed++) {
    for (int axis = 0; axis <= job->cut; axis++) {
      if (job->is_summed[axis] != summed) continue;
      job->order[placed++] = axis;
      job->tiles_along[axis] = axis == job->cut ? divide_up(shape->sizes[axis], job->piece) : shape->sizes[axis];
      *(summed ? &job->terms : &job->groups) *= job->tiles_along[axis];
    }
  }
  // Enough parts to keep the threads busy, and none so long that its running total loses digits.
  Size wanted = least(divide_up(32, job->groups), job->terms / TILES_IN_A_TASK);
  job->parts = most(wanted, divide_up(job->terms, MOST_TERMS));
  job->groups_in_a_task = job->parts > 1 ? 1 : divide_up(TILES_IN_A_TASK, job->terms);
}

static bool is_run(const Job *job, const Stream *stream) {
  for (int axis = job->cut; axis < job->shape.rank; axis++) {
    Size length = axis == job->cut ? job->piece : job->shape.sizes[axis];
    if (length > 1 && stream->axes.strides[axis] != job->shape.strides[axis]) return false;
  }
  return bytes_in(stream->type) == 4;
}

void elementwise(Call *call) {
  Job job;
  job.shape = take_shape(call, 1);
  for (int axis = 0; axis < job.shape.rank; axis++) job.is_summed[axis] = take_flag(call);
  Axes sums = job.shape;
  job.sum_count = 1;
  for (int axis = sums.rank - 1; axis >= 0; axis--) {
    sums.strides[axis] = job.is_summed[axis] ? 0 : job.sum_count;
    if (!job.is_summed[axis]) job.sum_count *= sums.sizes[axis];
  }
  choose_tiles(&job);

  int inputs = take_size_in(call, 0, MOST_STREAMS - 1);
  for (Stream *stream = job.streams; stream < job.streams + inputs; stream++) {
    const Tensor *tensor = take_tensor(call);
    *stream = (Stream){.type = lane_type(call, tensor), .axes = job.shape};
    stream->data = take_view(call, tensor, stream->type, &stream->axes);
    stream->is_direct = is_run(&job, stream);
  }
  int outputs = take_size_in(call, 1, MOST_STREAMS - inputs);
  Size count = count_of(&job.shape);
  float *totals[MOST_STREAMS];
  Size part_floats = job.parts > 1 ? times(call, job.parts, job.sum_count) : 0;
  int sum_outputs = 0;
  for (Stream *stream = job.streams + inputs; stream < job.streams + inputs + outputs; stream++) {
    if (take_flag(call)) {
      totals[sum_outputs] = take_output(call, FLOAT32, job.sum_count);
      *stream = (Stream){(char *)totals[sum_outputs++], FLOAT32, true, false, sums};
    } else {
      const Tensor *tensor = take_result(call);
      require(call, tensor->count == count && tensor->type != INT64, "an output has the wrong size or dtype");
      *stream = (Stream){tensor->data, lane_type(call, tensor), false, tensor->type != BOOL, job.shape};
    }
  }
  take_program(call, &job.program, inputs, outputs);

  for (int at = 0; at < inputs + outputs && count > FAR_FLOATS; at++) {
    const Stream *stream = &job.streams[at];
    bool moves_on = stream->axes.strides[0] != 0;
    if (stream->is_direct && moves_on) job.program.far[job.program.far_count++] = at;
  }

  float *parts = take_scratch(call, part_floats * sum_outputs);
  for (int at = inputs, sum = 0; at < inputs + outputs && job.parts > 1; at++)
    if (job.streams[at].is_sum) job.streams[at].data = (char *)(parts + part_floats * sum++);
  Size tasks = divide_up(job.groups, job.groups_in_a_task) * job.parts;
  Size cycles = count / 16 * (job.program.length + 4 * job.program.streams);
  Size buffers = job.program.streams * round_up(job.piece * job.inner, 16);
  run_tasks(call, run_tiles, &job, tasks, cycles, program_floats(&job.program) + buffers);
  for (int sum = 0; sum < sum_outputs && job.parts > 1; sum++)
    add_parts(call, totals[sum], parts + part_floats * sum, job.parts, job.sum_count);
}
