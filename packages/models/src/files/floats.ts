// transformers refuses a config with 2 where it expects 2.0, and JavaScript has only one kind of number.

export function floatFieldsIn(json: string): Set<string> {
  return new Set(Array.from(json.matchAll(/"(\w+)"\s*:\s*-?\d+[.eE]/g), ([, name]) => name));
}

export function withFloats(value: unknown, floatFields: ReadonlySet<string>): string {
  const json = JSON.stringify(value, undefined, 2);
  return json.replaceAll(/^ +"(\w+)": -?\d+(?=,?$)/gm, (line, name) => (floatFields.has(name) ? `${line}.0` : line));
}
