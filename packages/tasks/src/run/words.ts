export function whole(count: number): string {
  return count.toLocaleString("en-US");
}

/** "1 row", "1,200 rows". */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${whole(count)} ${count === 1 ? one : many}`;
}

/** Four significant digits, and all of the whole part. */
export function figure(value: number): string {
  return String(Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(4)));
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

export function shortened(text: string, most: number): string {
  return text.length > most
    ? `${Array.from(text.slice(0, most + 1))
        .slice(0, -1)
        .join("")}…`
    : text;
}

/** Users' text in a message, where its control characters must not reach the terminal. */
export function quoted(text: string | number): string {
  return JSON.stringify(shortened(String(text), 60));
}

export function quotedList(texts: readonly string[], most = 20): string {
  return texts.slice(0, most).map(quoted).join(", ") + (texts.length > most ? ` and ${texts.length - most} more` : "");
}

/** An option as both a function and the command spell it. */
export function option(name: string): string {
  return `the option ${name} (--${name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)})`;
}
