import type { Tokenizer } from "@nodegrad/models";

/** A character has at most four bytes. A model that writes more than that many tokens of none has written nonsense. */
const MOST_HELD_TOKENS = 8;

/** Turns a reply's tokens into text as they come. It holds back half a character, and what may be the start of a stop string. */
export class ReplyText {
  /** All that has been given out. */
  text = "";
  tokens = 0;
  hasStopped = false;
  readonly #tokenizer: Tokenizer;
  readonly #stops: readonly string[];
  /** How a token is written depends on those before it, so the last that were decoded are decoded again. */
  #before: readonly number[];
  #beforeText: string | undefined;
  #waiting: number[] = [];
  #held = "";

  /** `before` is the end of a prompt that the reply continues. */
  constructor(tokenizer: Tokenizer, stops: readonly string[], before: readonly number[]) {
    [this.#tokenizer, this.#stops, this.#before] = [tokenizer, stops, before];
  }

  /** Gives the text that is now certain. */
  async add(id: number): Promise<string> {
    this.tokens++;
    this.#waiting.push(id);
    return this.#release(false);
  }

  /** Gives the rest, without half a character. */
  finish(): Promise<string> {
    return this.#release(true);
  }

  async #release(isLast: boolean): Promise<string> {
    if (this.hasStopped) return "";
    this.#beforeText ??= await this.#tokenizer.decode(this.#before);
    const fresh = (await this.#tokenizer.decode([...this.#before, ...this.#waiting])).slice(this.#beforeText.length);
    const isBroken = fresh.endsWith("\ufffd") && this.#waiting.length < MOST_HELD_TOKENS;
    if (!isLast && (isBroken || fresh === "")) return "";
    [this.#before, this.#beforeText, this.#waiting] = [this.#waiting, undefined, []];
    const text = this.#held + (isBroken ? fresh.replace(/\ufffd+$/, "") : fresh);
    const found = this.#stops.map((stop) => text.indexOf(stop)).filter((at) => at >= 0);
    this.hasStopped = found.length > 0;
    let end = this.hasStopped ? Math.min(...found) : isLast ? text.length : 0;
    if (!this.hasStopped)
      while (end < text.length && !this.#stops.some((stop) => stop.startsWith(text.slice(end)))) end++;
    this.#held = text.slice(end);
    this.text += text.slice(0, end);
    return text.slice(0, end);
  }
}
