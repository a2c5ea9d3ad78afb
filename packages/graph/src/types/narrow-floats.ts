/** A 16-bit binary float: a sign, an exponent, and this many stored bits of fraction. */
export interface NarrowFormat {
  readonly fractionBits: number;
}

const SIGN = 0x8000;

/** The exponent of the least normal number. */
export function leastExponent({ fractionBits }: NarrowFormat): number {
  return 2 - 2 ** (14 - fractionBits);
}

function infinityBits({ fractionBits }: NarrowFormat): number {
  return SIGN - 2 ** fractionBits;
}

/** The bits of the nearest value, with ties to even. */
export function encodeNarrow(value: number, format: NarrowFormat): number {
  const infinity = infinityBits(format);
  const unit = 2 ** format.fractionBits;
  if (Number.isNaN(value)) return infinity + unit / 2;
  const sign = value < 0 || Object.is(value, -0) ? SIGN : 0;
  const magnitude = Math.abs(value);
  if (magnitude === Number.POSITIVE_INFINITY) return sign + infinity;
  // log2 may round up just below a power of two, where the result is that power either way.
  const exponent = Math.max(Math.floor(Math.log2(magnitude)), leastExponent(format));
  const steps = (magnitude / 2 ** exponent) * unit;
  const rounded = Math.round(steps) - (steps % 2 === 0.5 ? 1 : 0);
  // The leading 1 adds one to the exponent field, and a carry out of the fraction another.
  return sign + Math.min((exponent - leastExponent(format)) * unit + rounded, infinity);
}

export function decodeNarrow(bits: number, format: NarrowFormat): number {
  const [magnitude, unit] = [bits % SIGN, 2 ** format.fractionBits];
  if (magnitude > infinityBits(format)) return Number.NaN;
  const above = Math.max(Math.floor(magnitude / unit) - 1, 0);
  const finite = ((magnitude - above * unit) / unit) * 2 ** (leastExponent(format) + above);
  return (bits < SIGN ? 1 : -1) * (magnitude === infinityBits(format) ? Number.POSITIVE_INFINITY : finite);
}
