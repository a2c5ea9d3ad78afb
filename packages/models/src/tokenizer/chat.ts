import { NodegradError } from "@nodegrad/base/internal";
import type { Json } from "../definition/config.js";
import { contentOf } from "./files.js";

/** Other fields, such as `tool_calls`, go to the model's template as they are. */
export interface Message {
  readonly role: string;
  readonly content: string;
  readonly [field: string]: unknown;
}

export interface ChatOptions {
  /** JSON schemas of the functions that the model may call. */
  readonly tools?: readonly object[];
  /** Whether the text ends with the start of the model's turn. Default true. */
  readonly opensReply?: boolean;
}

export type ChatTemplate = (messages: readonly Message[], options?: ChatOptions) => string;

/** Undefined for a model that has none. A template is interpreted, and reaches nothing but what it is given. */
export async function chatTemplateOf(from: string, config: Json): Promise<ChatTemplate | undefined> {
  const stated = config.chat_template;
  const named = (name: string): unknown =>
    Array.isArray(stated) ? stated.find((each) => each?.name === name)?.template : stated;
  if (typeof named("default") !== "string") return undefined;
  const { Template } = await import("@huggingface/jinja");
  const parsed = (source: unknown): InstanceType<typeof Template> => {
    try {
      return new Template(String(source));
    } catch (cause) {
      throw new NodegradError("BAD_FILE", from, `its chat template cannot be read: ${(cause as Error).message}.`, {
        cause,
      });
    }
  };
  const [usual, forTools] = [named("default"), named("tool_use") ?? named("default")].map(parsed);
  const specials = Object.entries(config).flatMap(([name, token]) =>
    name.endsWith("_token") && contentOf(token) ? [[name, contentOf(token)]] : [],
  );
  return (messages, { tools, opensReply = true } = {}) => {
    const given = {
      ...Object.fromEntries(specials),
      messages,
      tools: tools ?? null,
      add_generation_prompt: opensReply,
    };
    try {
      return (tools ? forTools : usual).render(given);
    } catch (cause) {
      const problem = `the model's chat template refuses these messages: ${(cause as Error).message}`;
      throw new NodegradError("INVALID_ARGUMENT", "chat", problem, { cause });
    }
  };
}
