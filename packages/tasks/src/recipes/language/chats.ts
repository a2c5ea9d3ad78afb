// Where the replies lie in a rendered chat. Only the model's template knows, so it is asked for each turn's start and end.
import type { ChatTemplate } from "@nodegrad/models/internal";
import { commonLength } from "./common-length.js";
import { type Chat, isTaught } from "./examples.js";
import { badLine, type Line } from "./read.js";

export interface Rendered {
  readonly text: string;
  /** As indices into the text. */
  readonly replies: readonly (readonly [begin: number, end: number])[];
}

function squeezed(text: string): string {
  return text.replaceAll(/\s/g, "");
}

/**
 * Usually one text. Some templates write a turn otherwise once more follow it, as Qwen3's does. Such a reply gets a text
 * of its own, which is what the model would have seen and written at that point.
 */
export function renderChat(line: Line, chat: Chat, template: ChatTemplate | undefined): Rendered[] {
  if (!template)
    throw badLine(
      line,
      'it is a chat, and the model has no chat template. Name its "instruct" version, or give prompts and completions.',
    );
  const render = (messages: Chat["messages"], tools: Chat["tools"], opensReply = false): string => {
    try {
      return template(messages, { tools, opensReply });
    } catch (cause) {
      throw badLine(line, (cause as Error).message.replace(/^chat: /, ""));
    }
  };
  const { tools } = chat;
  const turns = [...chat.messages.keys()].filter((at) => isTaught(chat, at));
  const messages = chat.messages.slice(0, turns[turns.length - 1] + 1);
  const text = render(messages, tools);
  const withoutCalls = messages.map(({ tool_calls: _, ...message }) => message as Chat["messages"][number]);
  if (
    (tools && text === render(messages, undefined)) ||
    (messages.some((each) => each.tool_calls) && text === render(withoutCalls, tools))
  )
    throw badLine(
      line,
      "it has tools or calls to them, for which the model's chat template has no place. Name a model that can call tools.",
    );

  const [replies, apart] = [[] as [number, number][], [] as Rendered[]];
  for (const at of turns) {
    const through = at === messages.length - 1 ? text : render(messages.slice(0, at + 1), tools);
    const reply: [number, number] = [commonLength(render(messages.slice(0, at), tools, true), through), through.length];
    const { content } = messages[at];
    // Some templates drop a reply's reasoning. They may change its spacing.
    if (!squeezed(through.slice(Math.max(reply[0] - content.length, 0))).includes(squeezed(content)))
      throw badLine(
        line,
        `the model's chat template leaves out part of the reply in message ${at + 1}, so that would not be learned.`,
      );
    if (text.startsWith(through)) replies.push(reply);
    else apart.push({ text: through, replies: [reply] });
  }
  return [...apart, { text, replies }];
}
