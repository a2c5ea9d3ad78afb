// What each record asks the model to learn.
import { describe, isRecord } from "@nodegrad/base/internal";
import type { Message } from "@nodegrad/models";
import { option, quoted, quotedList } from "../../run/words.js";
import { nameKey } from "../../table/table.js";
import type { LanguageOptions } from "./options.js";
import { badLine, type Entry, type Line } from "./read.js";

export interface Chat {
  readonly messages: readonly Message[];
  readonly tools?: readonly object[];
  /** The messages before this one are the prompt, whoever wrote them. */
  readonly firstReply: number;
}

export interface Completion {
  readonly prompt: string;
  readonly completion: string;
}

export type Lesson = Chat | Completion | { readonly text: string };

export interface Example extends Line {
  /** One, or the chosen reply's and the rejected one's. */
  readonly lessons: readonly Lesson[];
}

const ROLES = ["system", "developer", "user", "assistant", "tool"];

function textOf(line: Line, name: string, value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  const isTextPart = (part: unknown): boolean => isRecord(part) && typeof part.text === "string";
  if (Array.isArray(value) && value.every(isTextPart)) return value.map(({ text }) => text).join("");
  throw badLine(
    line,
    value === undefined ? `${name} is missing.` : `${name} must be a text, but is ${describe(value)}.`,
  );
}

/** OpenAI's files have JSON as a text, which a template would quote a second time. */
function parsed(line: Line, name: string, value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch (cause) {
    throw badLine(line, `${name} is not JSON: ${(cause as Error).message}.`);
  }
}

function callsOf(line: Line, name: string, calls: unknown): object[] {
  if (!Array.isArray(calls) || !calls.every(isRecord))
    throw badLine(line, `the tool_calls of ${name} must be a list of objects.`);
  const withArguments = (call: Record<string, unknown>): object => ({
    ...call,
    arguments: parsed(line, `a tool call in ${name}`, call.arguments || {}),
  });
  return calls.map((call) =>
    isRecord(call.function) ? { ...call, function: withArguments(call.function) } : withArguments(call),
  );
}

function messagesOf(line: Line, field: string, value: unknown): Message[] {
  if (!Array.isArray(value) || value.length === 0)
    throw badLine(line, `${field} must be a list of { role, content }, but is ${describe(value)}.`);
  return value.map((given, at) => {
    const name = `message ${at + 1}`;
    const { role: stated, content, tool_calls, ...others } = isRecord(given) ? given : ({} as Record<string, unknown>);
    const role = String(stated).trim().toLowerCase();
    if (!ROLES.includes(role))
      throw badLine(line, `the role of ${name} is ${describe(stated)}, and must be one of ${ROLES.join(", ")}.`);
    const calls = tool_calls ? callsOf(line, name, tool_calls) : [];
    const text = textOf(line, `the content of ${name}`, calls.length > 0 ? (content ?? "") : content);
    if (role === "assistant" && calls.length === 0 && text.trim() === "")
      throw badLine(line, `the reply in ${name} is empty.`);
    return { ...others, role, content: text, ...(calls.length > 0 && { tool_calls: calls }) };
  });
}

export function isTaught({ messages, firstReply }: Chat, at: number): boolean {
  return at >= firstReply && messages[at].role === "assistant" && messages[at].weight !== 0;
}

/** What a record may have beside its messages. */
interface Setting {
  readonly tools: unknown;
  readonly system: string;
}

function chatOf(line: Line, given: readonly Message[], setting: Setting, prompted: number): Chat {
  const tools = parsed(line, "tools", setting.tools || []);
  const opening = setting.system && given[0].role !== "system" ? [{ role: "system", content: setting.system }] : [];
  const [messages, firstReply] = [[...opening, ...given], prompted + opening.length];
  if (!Array.isArray(tools) || !tools.every(isRecord)) throw badLine(line, "tools must be a list of JSON schemas.");
  const chat = { messages, tools: tools.length > 0 ? tools : undefined, firstReply: Math.max(firstReply, 1) };
  if (messages.some((_, at) => isTaught(chat, at))) return chat;
  throw badLine(line, 'it has no reply to learn. That is a message with the role "assistant", after a prompt.');
}

/** With a template, a prompt is a user's message. */
function answered(
  line: Line,
  prompt: unknown,
  [name, reply]: [string, unknown],
  setting: Setting,
  hasTemplate: boolean,
): Lesson {
  const isList = (value: unknown): boolean => Array.isArray(value) && value.some((each) => each?.role !== undefined);
  if (!isList(reply) && textOf(line, name, reply).trim() === "") throw badLine(line, `${name} is empty.`);
  if (!isList(prompt) && textOf(line, "the prompt", prompt).trim() === "") throw badLine(line, "the prompt is empty.");
  if (!hasTemplate && !setting.system && !isList(prompt) && !isList(reply))
    return { prompt: textOf(line, "the prompt", prompt), completion: textOf(line, name, reply) };
  const before = messagesOf(line, "the prompt", isList(prompt) ? prompt : [{ role: "user", content: prompt }]);
  const after = messagesOf(line, name, isList(reply) ? reply : [{ role: "assistant", content: reply }]);
  // Some sets repeat the prompt at the start of each reply.
  const repeats =
    after.length > before.length && JSON.stringify(after.slice(0, before.length)) === JSON.stringify(before);
  return chatOf(line, repeats ? after : [...before, ...after], setting, before.length);
}

/** Keys that usually hold a part of the prompt, as in Alpaca's format. */
const PROMPT_PARTS = ["input", "context"];

/** The first of those that a record has, and that is not read. */
export function unreadPart({ fields }: Entry, { prompt, completion }: LanguageOptions): string | undefined {
  const isRead = (key: string): boolean => [prompt, completion].some((name) => name && nameKey(name) === nameKey(key));
  return Object.keys(fields).find((key) => PROMPT_PARTS.includes(nameKey(key)) && fields[key] && !isRead(key));
}

export function exampleOf({ fields, ...line }: Entry, options: LanguageOptions, hasTemplate: boolean): Example {
  const { prompt = "prompt", completion = "completion", preference } = options;
  const field = (name: string): unknown =>
    fields[name] ?? fields[Object.keys(fields).find((key) => nameKey(key) === nameKey(name)) ?? ""] ?? undefined;
  const has = (...names: string[]): boolean => names.every((name) => field(name) !== undefined);
  const setting = { tools: field("tools"), system: textOf(line, '"system"', field("system") ?? "").trim() };
  const lesson = (name: string): Lesson =>
    answered(line, field(prompt), [quoted(name), field(name)], setting, hasTemplate);
  const keys = `It has the keys ${quotedList(Object.keys(fields))}.`;
  if (preference) {
    if (!has(prompt, "chosen", "rejected"))
      throw badLine(line, `it needs ${quotedList([prompt, "chosen", "rejected"])}. ${keys}`);
    return { ...line, lessons: [lesson("chosen"), lesson("rejected")] };
  }
  const isNamed = options.prompt !== undefined || options.completion !== undefined;
  if (has("messages") && !isNamed)
    return {
      ...line,
      lessons: [chatOf(line, messagesOf(line, "messages", parsed(line, "messages", field("messages"))), setting, 0)],
    };
  if (has(prompt, completion)) return { ...line, lessons: [lesson(completion)] };
  if (has("conversations"))
    throw badLine(line, 'it has "conversations". Write them as "messages", each with a role and a content.');
  if (has("chosen", "rejected"))
    throw badLine(line, `it has a chosen and a rejected reply. To train on those, set ${option("preference")}.`);
  if (has("text") && !isNamed && !has(prompt)) {
    const text = textOf(line, '"text"', field("text"));
    if (text.trim() === "") throw badLine(line, '"text" is empty.');
    return { ...line, lessons: [{ text }] };
  }
  const wanted = `${quoted(prompt)} and ${quoted(completion)}`;
  const advice = `Other keys can be named with ${option("prompt")} and ${option("completion")}.`;
  throw badLine(
    line,
    isNamed ? `it needs ${wanted}. ${keys}` : `it needs "messages", or ${wanted}, or "text". ${keys} ${advice}`,
  );
}
