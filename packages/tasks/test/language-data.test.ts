// From users' files to the tokens that count.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadAdapter, loadPretrained } from "@nodegrad/models";
import { tensor } from "@nodegrad/tensor";
import { describe, expect, test } from "vitest";
import { expectRejection } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import { pieceTokenizer, TURNS, writeLanguageModel } from "../../../test-support/language.js";
import { ADAPTERS, loadTiny, writeAdapter } from "../../models/test/tiny.js";
import { ReplyText } from "../dist/language/reply.js";
import { findLanguageModel } from "../dist/language/source.js";
import { checkMemory } from "../dist/recipes/language/memory.js";
import { packed, packedLoss, rowsFor } from "../dist/recipes/language/packing.js";
import { marginsOf, preferenceLoss } from "../dist/recipes/language/preference.js";
import { readCorpus } from "../dist/recipes/language/prepare.js";

const PREFERENCE = JSON.parse(readFileSync(new URL("./fixtures/preference.json", import.meta.url), "utf8"));
const turns = (...texts) => texts.map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
const OTHER = { prompt: "p", completion: "c" };
const sourceOf = async (model) => findLanguageModel(await writeLanguageModel(model), { say() {} });

function fileOf(name, text) {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, text);
  return path;
}

/** Each sample's sequences, with brackets around what counts. */
async function read(data, { model, ...options } = {}) {
  const [source, warnings] = [await sourceOf(model), []];
  const context = { seed: 0, validationFraction: 0.1, say() {}, warn: (message) => warnings.push(message) };
  const { samples, split } = await readCorpus("test", data, source, options, context);
  const shown = [];
  for (const { ids, counts } of samples.flatMap(({ sequences }) => sequences)) {
    const starts = [...ids.keys()].filter((at) => counts[at] !== counts[at - 1]);
    const runs = await Promise.all(
      starts.map((at, run) => source.tokenizer.decode(ids.subarray(at, starts[run + 1]), { specialTokens: true })),
    );
    shown.push(runs.map((text, run) => (counts[starts[run]] ? `[${text}]` : text)).join(""));
  }
  return { shown, samples, split, warnings };
}

describe("only the replies and their end tokens count", () => {
  test.each([{}, { tokenizer: pieceTokenizer() }])("in every turn, also after emoji (%#)", async (model) => {
    const { shown } = await read([{ messages: turns("🙂é 世界", "the 🎉", "more", "cat", "unanswered") }, OTHER], {
      model,
    });
    expect(shown).toEqual([
      "<s>user\n🙂é 世界<end>\n<s>assistant\n[the 🎉<end>]\n<s>user\nmore<end>\n<s>assistant\n[cat<end>]",
      "<s>user\np<end>\n<s>assistant\n[c<end>]",
    ]);
  });

  test("where the template rewrites earlier turns", async () => {
    const template = TURNS.replace(
      "{{ m.content }}",
      "{% if loop.last and m.role == 'assistant' %}hm.{% endif %}{{ m.content }}",
    );
    expect(
      (await read([{ messages: turns("a", "b", "c", "d") }, OTHER], { model: { template } })).shown.slice(0, 2),
    ).toEqual([
      "<s>user\na<end>\n<s>assistant\n[hm.b<end>]",
      "<s>user\na<end>\n<s>assistant\nb<end>\n<s>user\nc<end>\n<s>assistant\n[hm.d<end>]",
    ]);
  });

  test("with tools, as OpenAI's files have them", async () => {
    const template = `{{ tools | tojson }}${TURNS.replace("{{ m.content }}", "{{ m.content }}{% for c in m.tool_calls or [] %}{{ c.function | tojson }}{% endfor %}")}`;
    const call = { role: "assistant", content: null, tool_calls: [{ function: { name: "f", arguments: '{"x": 1}' } }] };
    const messages = [
      ...turns([{ type: "text", text: "a" }]),
      call,
      { role: "tool", content: "2" },
      { role: "assistant", content: "no", weight: 0 },
    ];
    const data = [{ messages, tools: [{ name: "f" }] }, OTHER];
    expect((await read(data, { model: { template } })).shown[0]).toBe(
      '[{"name": "f"}]<s>user\na<end>\n<s>assistant\n[{"name": "f", "arguments": {"x": 1}}<end>]',
    );
    await expectRejection(read(data), "BAD_FILE", /example 1: it has tools.*no place/);
  });

  test("without a template, where no token goes across the end of the prompt", async () => {
    const { shown } = await read(
      [
        { prompt: "see ", completion: "the cat" },
        { prompt: "see", completion: " the cat" },
      ],
      { model: { template: "" } },
    );
    expect(shown).toEqual(["see [the cat<end>]", "see[ the cat<end>]"]);
  });

  test("and every token of a plain text counts once", async () => {
    const { shown } = await read(fileOf("book.txt", "abcde\r\nfgh"), { maxLength: 5 });
    expect(shown).toEqual(["a[bcde]", "e[\nfgh]", "h[<end>]"]);
  });
});

test.each([
  ["rows.csv", "\ufeffQuestion;Answer\r\nIs it?;Yes\r\nc;12\r\n"],
  ["rows.jsonl", '\ufeff{"question": "Is it?", "answer": "Yes"}\r\n\r\n{"Question": "c", "answer": 12}'],
  ["rows.json", '[{"question": "Is it?", "answer": "Yes"},\n{"question": "c", "answer": "12"}]'],
])("%s with named columns", async (name, text) => {
  const { shown } = await read(fileOf(name, text), {
    prompt: "question",
    completion: "answer",
    model: { template: "" },
  });
  expect(shown).toEqual(["Is it?[Yes<end>]", "c[12<end>]"]);
});

test.each([
  ['{"messages": [', /line 3 is not one whole JSON object/],
  ["7", /line 3: it must be an object/],
  [{ input: "a", output: "b" }, /line 3: it needs "messages".*"input", "output".*--prompt/],
  [{ messages: turns("a") }, /line 3: it has no reply/],
  [{ messages: turns("a", " ") }, /line 3: the reply in message 2 is empty/],
  [{ messages: [{ role: "human", content: "a" }] }, /line 3: the role of message 1 is "human"/],
  [{ messages: [{ role: "user" }] }, /line 3: the content of message 1 is missing/],
  [{ prompt: "a", completion: { b: 1 } }, /line 3: "completion" must be a text/],
  [{ prompt: "a", chosen: "b", rejected: "c" }, /line 3: .*--preference/],
])("the line %j is an error with its number", async (line, message) => {
  const text = `${JSON.stringify(OTHER)}\n\n${typeof line === "string" ? line : JSON.stringify(line)}\n`;
  await expectRejection(read(fileOf("data.jsonl", text)), "BAD_FILE", message);
});

test("no part of an example goes missing in silence", async () => {
  const { shown, warnings } = await read(
    fileOf("rows.csv", "system,prompt,input,completion\nBe brief,Add up,one and two,three\n,Say hello,,hello"),
  );
  expect([shown[0], warnings]).toEqual([
    "<s>system\nBe brief<end>\n<s>user\nAdd up<end>\n<s>assistant\n[three<end>]",
    [expect.stringMatching(/"input" is not read, in 1 example/)],
  ]);
  const template = TURNS.replace("m.content", "m.content.split('</think>')[-1]");
  const data = [OTHER, { messages: turns("a", "<think>why</think>b") }];
  await expectRejection(read(data, { model: { template } }), "BAD_FILE", /example 2: .*leaves out part of the reply/);
});

test("a long example is left out by name, and never cut", async () => {
  const long = { prompt: "a", completion: "b".repeat(100) };
  const { shown, warnings } = await read([OTHER, long, { ...OTHER, prompt: "q" }], { maxLength: 60 });
  expect([shown.length, warnings]).toEqual([
    2,
    [expect.stringMatching(/1 example of over 60 tokens \(example 2\).*--max-length/)],
  ]);
  await expectRejection(read([OTHER, long, long], { maxLength: 60 }), "TOO_LARGE", /2 examples of over 60/);
});

test("examples with one prompt stay on one side of the split", async () => {
  const { split } = await read(
    Array.from({ length: 40 }, (_, at) => ({ prompt: `p${at % 10}`, completion: `c${at}` })),
  );
  expect(new Set(Array.from(split.validation, (at) => at % 10)).size).toBe(split.validation.length / 4);
});

test.each([1, 3])("the loss in %i packed rows is the unpacked one", async (parts) => {
  const { samples } = await read(
    Array.from({ length: 7 }, (_, at) => ({
      messages: turns("a long question ".repeat(2 + (at % 2)) + "q".repeat(at >> 2), "the cat".repeat(1 + (at % 3))),
    })),
  );
  const model = await loadPretrained(
    await writeLanguageModel({ config: { model_type: "gemma3_text", sliding_window: 5 } }),
  );
  let [total, count] = [0, 0];
  for (const { ids, counts } of samples.flatMap(({ sequences }) => sequences)) {
    const logs = model
      .forward(tensor(ids, { shape: [1, ids.length] }))
      .logits.logSoftmax(2)
      .toArray()[0];
    for (const [at, id] of ids.entries()) if (counts[at]) [total, count] = [total - logs[at - 1][id], count + 1];
  }
  const batch = packed(samples, parts);
  expect(batch.labels.size).toBeLessThan(samples.reduce((sum, { sequences }) => sum + sequences[0].ids.length, 0));
  expect([batch.labels.shape[0], packedLoss(model, batch, "mean").item()]).toEqual([
    parts,
    expect.closeTo(total / count, 4),
  ]);
});

test.each(Object.keys(PREFERENCE))("DPO's loss is TRL's, with an adapter on %s", async (name) => {
  const { beta, pairs, loss } = PREFERENCE[name];
  const sequenceOf = (prompt, reply) => ({
    ids: Int32Array.of(...prompt, ...reply),
    counts: Uint8Array.of(...prompt.map(() => 0), ...reply.map(() => 1)),
  });
  const samples = pairs.map(([prompt, ...replies]) => ({
    sequences: replies.map((reply) => sequenceOf(prompt, reply)),
  }));
  const model = await loadTiny(ADAPTERS[name].case);
  const margins = samples.map((sample) => marginsOf(model, packed([sample], 1, [0])).toArray()[0][0]);
  await loadAdapter(await writeAdapter(name), model);
  for (const parts of [1, 2])
    expect(preferenceLoss(model, packed(samples, parts, margins), beta).loss.item()).toBeCloseTo(loss, 4);
  expect(rowsFor(samples, 2)).toHaveLength(2);
});

test("a run that cannot fit says what would", async () => {
  const [source, demand] = [await sourceOf(), { full: false, gradientCheckpointing: false, replicas: 1, tokens: 1e6 }];
  await expectRejection(
    checkMemory(source, demand, 4e9),
    "OUT_OF_MEMORY",
    /needs about 7\.\d GB.*4\.0 GB is free.*fit, set [^,]*--gradient-checkpointing\)\.$/,
  );
  await expectRejection(checkMemory(source, demand, 1e8), "OUT_OF_MEMORY", /smaller model/);
});

describe.each([{}, { tokenizer: pieceTokenizer() }])("a reply streams (%#)", (model) => {
  async function pieces(text, stops, drop = 0) {
    const { tokenizer } = await sourceOf(model);
    const [reply, ids, found] = [
      new ReplyText(tokenizer, stops, []),
      await tokenizer.encode(text, { specialTokens: false }),
      [],
    ];
    for (const id of ids.slice(0, ids.length - drop)) found.push(await reply.add(id));
    return [...found, await reply.finish()].filter(Boolean);
  }
  test("in whole characters", async () =>
    expect(await pieces("é🙂世 the🙂", [], 1)).toEqual(["é", "🙂", "世", " the"]));
  test("up to a stop string that lies across tokens", async () =>
    expect((await pieces("a##b###c", ["###", "z"])).join("")).toBe("a##b"));
  test("and ends with what only began like one", async () => expect(await pieces("a##", ["###"])).toEqual(["a", "##"]));
});
