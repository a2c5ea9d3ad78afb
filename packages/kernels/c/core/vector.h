// Vectors of LANES floats. This is all that differs between AVX-512, AVX2 and NEON.
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
enum { LANES = 16, REGISTERS = 32, CACHE_FLOATS = 1 << 18 };
#elif defined(__AVX2__)
#include <immintrin.h>
enum { LANES = 8, REGISTERS = 16, CACHE_FLOATS = 1 << 17 };
#else
#include <arm_neon.h>
enum { LANES = 4, REGISTERS = 32, CACHE_FLOATS = 1 << 18 };
#endif
// CACHE_FLOATS is what the second cache holds, on the smallest common processor that has the instructions.

// AddressSanitizer cannot see what a masked instruction touches.
#if defined(__AVX2__) && !defined(__SANITIZE_ADDRESS__)
#define HAS_MASKS
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 36")

/** A count of elements, or a distance in them. */
typedef int64_t Size;

typedef float Floats __attribute__((vector_size(4 * LANES)));
/** A comparison gives all ones in the lanes where it holds. */
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t Words __attribute__((vector_size(4 * LANES)));
typedef float UnalignedFloats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

INLINE Size least(Size a, Size b) {
  return a < b ? a : b;
}
INLINE Size most(Size a, Size b) {
  return a > b ? a : b;
}
INLINE Size divide_up(Size a, Size b) {
  return (a + b - 1) / b;
}
INLINE Size round_up(Size a, Size multiple) {
  return divide_up(a, multiple) * multiple;
}

/** The size of the fewest equal blocks of up to `limit` that cover `total`. `limit` is a multiple of `unit`. */
INLINE Size even_block(Size total, Size limit, Size unit) {
  return total > 0 ? round_up(divide_up(total, divide_up(total, limit)), unit) : unit;
}

/** Rows that are a large power of two apart would compete for a few sets of the first cache. */
INLINE Size row_pitch(Size floats) {
  return floats % 128 == 0 ? floats + 16 : floats;
}

INLINE Floats splat(float x) {
  return x - (Floats){0};
}
INLINE Floats load(const float *from) {
  return *(const UnalignedFloats *)from;
}
INLINE void store(float *to, Floats x) {
  *(UnalignedFloats *)to = x;
}

/** LANES bfloat16s. */
INLINE Floats load_halves(const void *from) {
#if defined(__AVX512F__)
  return (Floats)_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from)), 16);
#elif defined(__AVX2__)
  return (Floats)_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128(from)), 16);
#else
  return (Floats)vshll_n_u16(vld1_u16(from), 16);
#endif
}

/** LANES signed bytes. */
INLINE Ints load_bytes(const void *from) {
#if defined(__AVX512F__)
  return (Ints)_mm512_cvtepi8_epi32(_mm_loadu_si128(from));
#elif defined(__AVX2__)
  return (Ints)_mm256_cvtepi8_epi32(_mm_loadl_epi64(from));
#else
  uint32_t four;
  memcpy(&four, from, sizeof four);
  return (Ints)vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_u32(vdup_n_u32(four)))));
#endif
}

INLINE Ints lane_numbers(void) {
  static const int32_t NUMBERS[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return (Ints)load((const float *)NUMBERS);
}

INLINE Ints first_lanes(Size count) {
  return lane_numbers() < (int32_t)least(count, LANES);
}
INLINE Floats keep(Ints mask, Floats x) {
  return (Floats)(mask & (Ints)x);
}
INLINE Floats choose(Ints mask, Floats a, Floats b) {
  return (Floats)((mask & (Ints)a) | (~mask & (Ints)b));
}
INLINE Floats absolute(Floats x) {
  return (Floats)((Ints)x & INT32_MAX);
}

/** The first lanes of a vector, for loads that share them. */
#if defined(HAS_MASKS) && defined(__AVX512F__)
typedef __mmask16 Mask;
INLINE Mask mask_of(Size count) {
  return (1u << least(count, LANES)) - 1;
}
INLINE Floats load_masked(const float *from, Mask mask) {
  return _mm512_maskz_loadu_ps(mask, from);
}
#elif defined(HAS_MASKS)
typedef Ints Mask;
INLINE Mask mask_of(Size count) {
  return first_lanes(count);
}
INLINE Floats load_masked(const float *from, Mask mask) {
  return _mm256_maskload_ps(from, (__m256i)mask);
}
#else
typedef Size Mask;
INLINE Mask mask_of(Size count) {
  return count;
}
INLINE Floats load_masked(const float *from, Mask count) {
  if (count >= LANES) return load(from);
  float lanes[LANES] = {0};
  memcpy(lanes, from, count * sizeof(float));
  return load(lanes);
}
#endif

/** Reads up to `count` floats, which is 0 or more. The other lanes are 0. */
INLINE Floats load_first(const float *from, Size count) {
  return LANES < 16 && count >= LANES ? load(from) : load_masked(from, mask_of(count));
}

INLINE void store_first(float *to, Floats x, Size count) {
#if defined(HAS_MASKS) && defined(__AVX512F__)
  _mm512_mask_storeu_ps(to, mask_of(count), x);
#else
  if (count >= LANES) {
    store(to, x);
    return;
  }
  // AVX2's masked store takes dozens of cycles on Zen 3.
  float lanes[LANES];
  store(lanes, x);
  UNROLLED for (int part = LANES / 2; part > 0; part /= 2) {
    Size done = count & (LANES - 2 * part);
    if (count & part) memcpy(to + done, lanes + done, part * sizeof(float));
  }
#endif
}

/** a b + c, rounded once. The compiler is told to fuse nothing by itself, so that all compilers give the same bits. */
INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_ps(a, b, c);
#else
  return vfmaq_f32(c, a, b);
#endif
}

/** NaN if x is. The bound must be a number. */
INLINE Floats at_least(Floats x, Floats bound) {
#if defined(__AVX512F__)
  return _mm512_max_ps(bound, x);
#elif defined(__AVX2__)
  return _mm256_max_ps(bound, x);
#else
  return vmaxq_f32(bound, x);
#endif
}

INLINE Floats at_most(Floats x, Floats bound) {
#if defined(__AVX512F__)
  return _mm512_min_ps(bound, x);
#elif defined(__AVX2__)
  return _mm256_min_ps(bound, x);
#else
  return vminq_f32(bound, x);
#endif
}

INLINE Floats square_root(Floats x) {
#if defined(__AVX512F__)
  return _mm512_sqrt_ps(x);
#elif defined(__AVX2__)
  return _mm256_sqrt_ps(x);
#else
  return vsqrtq_f32(x);
#endif
}

/** x 2ⁿ, for a whole n from -252 to 254. */
INLINE Floats times_power_of_two(Floats x, Floats n) {
#if defined(__AVX512F__)
  return _mm512_scalef_ps(x, n);
#else
  Ints whole = __builtin_convertvector(n, Ints);
  Ints half = whole >> 1;
  return x * (Floats)((Words)(half + 127) << 23) * (Floats)((Words)(whole - half + 127) << 23);
#endif
}

INLINE float sum_of_lanes(Floats x) {
#if defined(__AVX512F__)
  return _mm512_reduce_add_ps(x);
#elif defined(__AVX2__)
  __m128 four = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
  __m128 two = four + _mm_movehl_ps(four, four);
  return two[0] + two[1];
#else
  return vaddvq_f32(x);
#endif
}

/** It may skip a NaN. */
INLINE float greatest_lane(Floats x) {
#if defined(__AVX512F__)
  return _mm512_reduce_max_ps(x);
#elif defined(__AVX2__)
  __m128 four = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
  return two[0] > two[1] ? two[0] : two[1];
#else
  return vmaxvq_f32(x);
#endif
}

/** Of a square of LANES rows. */
INLINE void transpose(Floats *rows) {
  Floats next[LANES];
#if defined(__AVX2__) && !defined(__AVX512F__)
  UNROLLED for (int at = 0; at < 8; at += 2) {
    next[at] = _mm256_unpacklo_ps(rows[at], rows[at + 1]);
    next[at + 1] = _mm256_unpackhi_ps(rows[at], rows[at + 1]);
  }
  Floats quads[LANES];
  UNROLLED for (int at = 0; at < 4; at++) {
    int from = at / 2 * 4 + at % 2;
    quads[2 * at] = _mm256_shuffle_ps(next[from], next[from + 2], 0x44);
    quads[2 * at + 1] = _mm256_shuffle_ps(next[from], next[from + 2], 0xee);
  }
  UNROLLED for (int at = 0; at < 4; at++) {
    rows[at] = _mm256_permute2f128_ps(quads[at], quads[at + 4], 0x20);
    rows[at + 4] = _mm256_permute2f128_ps(quads[at], quads[at + 4], 0x31);
  }
#else
  // Each perfect shuffle moves one bit from the row's number to the lane's.
  UNROLLED for (int bit = 1; bit < LANES; bit *= 2) {
    UNROLLED for (int at = 0; at < LANES / 2; at++) {
      Floats a = rows[at];
      Floats b = rows[at + LANES / 2];
#ifdef __AVX512F__
      Ints order = (lane_numbers() >> 1) + (lane_numbers() & 1) * LANES;
      next[2 * at] = _mm512_permutex2var_ps(a, (__m512i)order, b);
      next[2 * at + 1] = _mm512_permutex2var_ps(a, (__m512i)(order + LANES / 2), b);
#else
      next[2 * at] = vzip1q_f32(a, b);
      next[2 * at + 1] = vzip2q_f32(a, b);
#endif
    }
    UNROLLED for (int at = 0; at < LANES; at++) rows[at] = next[at];
  }
#endif
}

/** c plus, in each lane, the dot product of the two bfloat16s in a with those in b. Not every processor has it. */
INLINE Floats multiply_add_pairs(Floats a, Floats b, Floats c) {
#if defined(__AVX512F__)
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
#elif defined(__AVX2__)
  c = multiply_add((Floats)((Words)a << 16), (Floats)((Words)b << 16), c);
  c = multiply_add((Floats)((Words)a & 0xffff0000), (Floats)((Words)b & 0xffff0000), c);
#else
  __asm__(".arch armv8.2-a+bf16\n\tbfdot %0.4s, %1.8h, %2.8h" : "+w"(c) : "w"(a), "w"(b));
#endif
  return c;
}

INLINE void copy_floats(float *to, const float *from, Size count) {
  Size at = 0;
  for (; at + LANES <= count; at += LANES) store(to + at, load(from + at));
  if (at < count) store_first(to + at, load_first(from + at, count - at), count - at);
}

INLINE void fill_floats(float *to, Floats x, Size count) {
  Size at = 0;
  for (; at + LANES <= count; at += LANES) store(to + at, x);
  if (at < count) store_first(to + at, x, count - at);
}

INLINE void add_floats(float *to, const float *from, Size count) {
  Size at = 0;
  for (; at + LANES <= count; at += LANES) store(to + at, load(to + at) + load(from + at));
  if (at < count) store_first(to + at, load_first(to + at, count - at) + load_first(from + at, count - at), count - at);
}
