// Memory that a task will need next, to be fetched a few lines at a time while the multipliers are busy. Otherwise a
// task that copies and then computes would leave the one idle during the other.
#pragma once
#include "vector.h"

enum { LINE = 16 };

/** `runs` of `length` floats, `stride` apart. */
typedef struct {
  const float *run;
  Size length;
  Size stride;
  Size runs;
  Size at;
  Size lines_at_once;
} Ahead;

/** Spreads it over so many calls of `fetch`. */
INLINE Ahead paced(Ahead ahead, Size turns) {
  const Size most_in_flight = 24;
  ahead.lines_at_once = least(divide_up(ahead.runs * divide_up(ahead.length, LINE), turns), most_in_flight);
  return ahead;
}

INLINE void fetch(Ahead *ahead) {
  for (Size left = ahead->lines_at_once * LINE; left > 0 && ahead->runs > 0;) {
    Size end = least(ahead->at + left, ahead->length);
    const float *run = ahead->run;
    for (Size at = ahead->at; at < end; at += LINE) __builtin_prefetch(run + at, 0, 2);
    left -= round_up(end - ahead->at, LINE);
    ahead->at = end;
    if (end < ahead->length) return;
    ahead->at = 0;
    ahead->run += ahead->stride;
    ahead->runs--;
  }
}
