// Which instructions the processor and the system support.
#pragma once
#include <stdbool.h>
#include <stddef.h>

/** As in src/find.ts. */
enum { AVX2 = 1, AVX512 = 2, NEON = 4, BFLOAT16 = 8 };

#ifdef __x86_64__
#include <cpuid.h>

static inline bool has_all(unsigned bits, unsigned wanted) {
  return (bits & wanted) == wanted;
}

static inline int processor_features(void) {
  unsigned a, b, c, d;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return 0;
  // The registers that the system saves when it switches threads.
  const unsigned saves_256_bits = 0x06;
  const unsigned saves_512_bits = 0xe6;
  unsigned saved;
  __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!has_all(saved, saves_256_bits) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !has_all(b, bit_AVX2)) return 0;
  if (!has_all(saved, saves_512_bits) || !has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL))
    return AVX2;
  const unsigned bfloat16_bit = 1 << 5;
  bool has_bfloat16 = a >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) && has_all(a, bfloat16_bit);
  return AVX2 | AVX512 | (has_bfloat16 ? BFLOAT16 : 0);
}
#elif defined(__linux__)
#include <sys/auxv.h>

static inline int processor_features(void) {
  const unsigned long bfloat16_bit = 1 << 14;
  return NEON | (getauxval(AT_HWCAP2) & bfloat16_bit ? BFLOAT16 : 0);
}
#elif defined(__APPLE__)
#include <sys/sysctl.h>

static inline int processor_features(void) {
  int has_bfloat16 = 0;
  size_t size = sizeof has_bfloat16;
  sysctlbyname("hw.optional.arm.FEAT_BF16", &has_bfloat16, &size, NULL, 0);
  return NEON | (has_bfloat16 ? BFLOAT16 : 0);
}
#else
static inline int processor_features(void) {
  return NEON;
}
#endif
