// Functions of floats, good to about 2 units in the last place. The polynomials are minimax fits on the stated ranges.
#pragma once
#include "vector.h"

#define INFINITE __builtin_inff()

/** c[0] + c[1] x + … */
INLINE Floats polynomial(Floats x, const float *coefficients, int count) {
  Floats total = splat(coefficients[count - 1]);
  UNROLLED for (int at = count - 2; at >= 0; at--) total = multiply_add(total, x, splat(coefficients[at]));
  return total;
}

/** The whole number that is nearest to x y, below 2²². */
INLINE Floats rounded_product(Floats x, float y) {
  return multiply_add(x, splat(y), splat(0x1.8p23f)) - 0x1.8p23f;
}

INLINE Floats with_sign_of(Floats magnitude, Floats x) {
  return (Floats)((Ints)magnitude | ((Ints)x & INT32_MIN));
}

/** ln 2 in two parts, of which the first is short enough to be multiplied exactly. */
static const float LN2_HIGH = 0.693359375f;
static const float LN2_LOW = -2.12194440e-4f;

/** eˣ = 2ⁿ eʳ, with |r| ≤ ln 2 / 2. */
INLINE Floats exponential(Floats x) {
  static const float SERIES[] = {1, 1, 0.49999994f, 0.166665211f, 0.0416683815f, 0.00836870819f, 0.00138148316f};
  x = at_most(at_least(x, splat(-105)), splat(89));
  Floats n = rounded_product(x, 1.44269504f);
  Floats r = multiply_add(n, splat(-LN2_LOW), multiply_add(n, splat(-LN2_HIGH), x));
  return times_power_of_two(polynomial(r, SERIES, 7), n);
}

/** ln x = n ln 2 + ln(1 + f), with 1 + f from √½ to √2. */
INLINE Floats logarithm(Floats x) {
  static const float SERIES[] = {-0.5f,        0.333333164f,  -0.250008076f, 0.200022861f,  -0.166245952f,
                                 0.141812131f, -0.131284058f, 0.128814116f,  -0.0786021203f};
  const uint32_t root_half = 0x3f3504f3;
  Ints is_subnormal = x < 0x1p-126f;
  Words bits = (Words)choose(is_subnormal, x * 0x1p24f, x) - root_half;
  Floats n = __builtin_convertvector(((Ints)bits >> 23) - (is_subnormal & 24), Floats);
  Floats f = (Floats)((bits & 0x7fffff) + root_half) - 1;
  Floats small = multiply_add(polynomial(f, SERIES, 9), f * f, n * LN2_LOW) + f;
  Floats y = choose(x < INFINITE, multiply_add(n, splat(LN2_HIGH), small), x);
  return choose(x == 0, splat(-INFINITE), choose(x < 0, splat(__builtin_nanf("")), y));
}

INLINE Floats sigmoid(Floats x) {
  return 1 / (1 + exponential(-x));
}

/** A series below 0.625, where 1 - 2 / (e²ˣ + 1) would cancel. */
INLINE Floats hyperbolic_tangent(Floats x) {
  static const float SERIES[] = {-0.333332837f, 0.133315146f, -0.0537451468f, 0.0206552241f, -0.00572163519f};
  Floats size = absolute(x);
  Floats near = multiply_add(polynomial(x * x, SERIES, 5) * (x * x), size, size);
  return with_sign_of(choose(size < 0.625f, near, 1 - 2 / (exponential(size + size) + 1)), x);
}

/** A series below 1. From there to 4, where it rounds to 1, log₂(1 - erf x) is nearly a polynomial. */
INLINE Floats error_function(Floats x) {
  static const float NEAR[] = {1.12837911f, -0.376123548f, 0.112804115f, -0.0267177075f, 0.00492479f, -0.000566015602f};
  static const float FAR[] = {-0.00385445682f, -1.61212289f,  -0.944227993f,
                              -0.12787205f,    0.0213203076f, -0.00165970647f};
  static const float POWER[] = {1.00000012f, 0.693146944f, 0.240221202f, 0.0555071309f, 0.00967554189f, 0.00132764713f};
  Floats size = at_most(absolute(x), splat(4));
  Floats exponent = polynomial(size, FAR, 6);
  Floats n = rounded_product(exponent, 1);
  Floats far = 1 - times_power_of_two(polynomial(exponent - n, POWER, 6), n);
  return with_sign_of(choose(size < 1, size * polynomial(size * size, NEAR, 6), far), x);
}

/** The nearest bfloat16, with ties to even. */
INLINE Floats to_bfloat16(Floats x) {
  Words bits = (Words)x;
  return (Floats)((Words)choose(x == x, (Floats)(bits + 0x7fff + (bits >> 16 & 1)), (Floats)(bits | 0x400000)) &
                  0xffff0000);
}
