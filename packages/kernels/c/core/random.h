// The hash of graph/src/ops/core/random.ts, with the same bits: keys for a sample and for a position in it, then a mix.
#pragma once
#include "vector.h"

typedef struct {
  Words a;
  Words b;
} Keys;

/** The stream's counter, and what follows from it for a draw of `samples` samples. */
typedef struct {
  uint32_t low;
  uint32_t high;
  uint32_t draw;
  /** In a part of a batch, the number that its first sample has in the whole. */
  uint32_t first_sample;
} Stream;

INLINE Stream stream_of(const int32_t *counter, Size entries, Size samples) {
  bool is_part = entries == 5 && counter[4] > 0 && samples % counter[4] == 0;
  return (Stream){counter[0], counter[1], counter[2], is_part ? counter[3] * (samples / counter[4]) : 0};
}

INLINE Words stir(Words x) {
  return x + (x >> 16);
}

INLINE Words absorb(Words state, uint32_t key) {
  Words t = state + key;
  return stir(t * (t + t + 0x9e3779b9));
}

INLINE Keys sample_keys(Stream stream, Words samples, uint32_t lane) {
  Words a = absorb((samples + stream.first_sample) * 0x6a09e667, stream.low);
  a = absorb(absorb(absorb(a, stream.draw), stream.high), lane);
  return (Keys){a, absorb(a, stream.draw)};
}

/** Positions are multiplied by this first. */
static const uint32_t POSITION_SPREAD = 0xbb67ae85;

INLINE Keys position_keys(Stream stream, Words spread_positions) {
  Words a = absorb(absorb(spread_positions, stream.draw), stream.low);
  return (Keys){a, absorb(a, stream.high)};
}

/** Of the sums of both kinds of keys. */
INLINE Words mix(Words a, Words b) {
  return stir(a * b) * a + b;
}
