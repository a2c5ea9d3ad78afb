export const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));

export function isCurrency(unit: string): boolean {
  return CURRENCIES.has(unit) || /\p{Sc}/u.test(unit);
}
