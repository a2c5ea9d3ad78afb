// A sensor's counts fill only a part of 16 bits. One part for the whole run keeps them comparable between images.

/** The levels of a 16-bit image that stand for black and for white. */
export type Levels = readonly [black: number, white: number];

export const ALL_LEVELS: Levels = [0, 65535];
const DEPTHS = [8, 10, 12, 14, 16].map((bits): Levels => [0, 2 ** bits - 1]);

export function isLevels(value: unknown): value is Levels {
  return Array.isArray(value) && value.length === 2 && value.every(Number.isFinite) && value[0] < value[1];
}

function quantile(values: ArrayLike<number>, share: number): number {
  return Float32Array.from(values).sort()[Math.round(share * (values.length - 1))];
}

/** Where an image's levels lie, apart from dead and hot pixels. `samples` are red, green, blue and opacity. */
export function spanOf(samples: Uint16Array): Levels | undefined {
  const visible = samples.filter((_, index) => index % 4 < 3 && samples[index | 3] > 0);
  return visible.length > 0 ? [quantile(visible, 0.01), quantile(visible, 0.99)] : undefined;
}

/** The first of `earlier` and the usual depths that the images fill fairly well, or else just the levels that they use. */
export function levelsFor(spans: readonly Levels[], earlier?: Levels): Levels | undefined {
  if (spans.length === 0) return earlier;
  // A few black or overexposed frames do not count.
  const [low, high] = [0.1, 0.9].map((share, end) =>
    quantile(
      spans.map((span) => span[end]),
      share,
    ),
  );
  const fits = ([black, white]: Levels): boolean => {
    const slack = (white - black) / 8;
    return low >= black - slack && high <= white + slack && high - low >= slack;
  };
  return [...(earlier ? [earlier] : []), ...DEPTHS].find(fits) ?? [low, Math.max(high, low + 1)];
}

/** As RGB from 0 to 255, unrounded, on white. Levels past either end grow as their logarithm, so that none are lost. */
export function onEightBitScale(samples: Uint16Array, [black, white]: Levels): Float32Array {
  const pixels = new Float32Array((samples.length / 4) * 3);
  for (let index = 0, filled = 0; index < samples.length; index++) {
    if (index % 4 === 3) continue;
    const [x, opacity] = [(samples[index] - black) / (white - black), samples[index | 3] / 65535];
    const level = x > 1 ? 1 + Math.log(x) : x < 0 ? -Math.log1p(-x) : x;
    pixels[filled++] = 255 * (level * opacity + 1 - opacity);
  }
  return pixels;
}
