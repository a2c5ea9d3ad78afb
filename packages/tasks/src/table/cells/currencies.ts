export const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));

export function isCurrency(unit: string): boolean {
  return CURRENCIES.has(unit) || /\p{Sc}|^(kr|rs|rp)$/iu.test(unit);
}
