import { createHash } from "node:crypto";
import { invalidArgument } from "@nodegrad/base/internal";
import { normalize } from "@nodegrad/layers";
import { saveOnnx } from "@nodegrad/onnx";
import { NodegradError, type Tensor } from "@nodegrad/tensor";
import { BATCH_SIZE } from "../../backbone/classifier.js";
import { adapted, usesLora } from "../../backbone/options.js";
import { epochsFor, scheduled } from "../../backbone/schedule.js";
import type { RetrievalMetrics } from "../../goals/retrieval.js";
import { assessRetrieval, type Ranking } from "../../goals/retrieval.js";
import { excerpt } from "../../report/excerpt.js";
import { allRows, type Batch, outputsOf, type Samples, sorted } from "../../run/batches.js";
import type { Context, Job } from "../../run/job.js";
import { passOver } from "../../run/progress.js";
import { groupsOf } from "../../run/split.js";
import { option, quotedList } from "../../run/words.js";
import type { TableSource } from "../../table/read/read.js";
import { type Body, loadEncoder, Projected, tokenize } from "../../text/encoder.js";
import { lengthGroup } from "../../text/lengths.js";
import { checkEncoderOptions } from "../../text/options.js";
import { isPooling, POOLINGS, SENTENCE } from "../../text/pooling.js";
import type { Role } from "../../text/preprocessing.js";
import { contrast, contrastTargets } from "./contrast.js";
import type { EmbeddingsOptions } from "./options.js";
import { readPairs, WHERE } from "./pairs.js";
import { rankerOf, searchOf } from "./search.js";

export { MODEL_FILE } from "../../text/encoder.js";

export function check(options: EmbeddingsOptions): void {
  checkEncoderOptions(WHERE, options, ["query", "document"], ["pooling"]);
  const { pooling = "mean", batchSize = BATCH_SIZE, accumulation = 1, replicas = 1 } = options;
  if (!isPooling(pooling)) throw invalidArgument(WHERE, "pooling", `one of ${quotedList(POOLINGS)}`, pooling);
  if (batchSize < 2 * accumulation * replicas) {
    const problem = `a query learns from the other documents in its part of the batch, so ${option("batchSize")} must be at least ${2 * accumulation * replicas}.`;
    throw new NodegradError("INVALID_ARGUMENT", WHERE, problem);
  }
}

export async function prepare(
  data: TableSource,
  options: EmbeddingsOptions,
  context: Context,
): Promise<Job<Body, RetrievalMetrics>> {
  const pairs = await readPairs(data, options, context);
  const { columns, texts, queries, documents, split } = pairs;
  const encoder = await loadEncoder(WHERE, options, "Name the float32 model.", context);
  const { body, tokens, example, prompts, conventions } = encoder;
  const refusal = (problem: string) => new NodegradError("UNSUPPORTED", String(options.from), problem);
  if (encoder.isCutAfterPooling)
    throw refusal(
      `its features are not one vector for each token. Set ${option("cut")} to the encoder's last hidden state.`,
    );
  if (body instanceof Projected && prompts.query.skipped !== prompts.document.skipped)
    throw refusal("nodegrad cannot follow include_prompt false before a Dense module, with prompts of two lengths.");

  const prompted = [prompts.query, prompts.document].flatMap((prompt, side) =>
    texts[side].map((text) => prompt.text + text),
  );
  const { encoded, hash } = await tokenize(tokens, [...new Set(prompted)], context);
  const { ids: places } = groupsOf(prompted);
  const sideOf = (role: Role, first: number) => {
    const group = (pair: number): number => lengthGroup(encoded[places[first + pair]]);
    return {
      batch: (some: Int32Array): Batch => tokens.batch(Array.from(some, (pair) => encoded[places[first + pair]])),
      compare: (a: number, b: number): number => group(a) - group(b),
      embed: (model: Body, inputs: Batch): Tensor => normalize(encoder.outputs(model, inputs, prompts[role])[SENTENCE]),
    };
  };
  const [query, document] = [sideOf("query", 0), sideOf("document", queries.length)];
  const renamed = (batch: Batch, from: string, to: string): Batch =>
    Object.fromEntries(Object.keys(example).map((name) => [to + name, batch[from + name]]));

  const samples = (indices: Int32Array): Samples => ({
    indices,
    compare: (a, b) => document.compare(a, b) || query.compare(a, b),
    batch: (some) => ({
      ...renamed(query.batch(some), "", "query_"),
      ...document.batch(some),
      ...contrastTargets(pairs, some, context.version),
    }),
  });

  const drawn = searchOf(pairs, context.seed);
  const [asked, corpus] = [drawn.asked.sort(query.compare), drawn.corpus.sort(document.compare)];
  const ranked = rankerOf(pairs, { asked, corpus });
  async function search(model: Body, when: string): Promise<Ranking[]> {
    const progress = passOver(`Measuring recall ${when} training`, asked.length + corpus.length, context);
    const vectors = ({ batch, embed }: typeof query, indices: Int32Array, earlier: number) =>
      allRows(
        outputsOf({ indices, batch }, BATCH_SIZE, context.device, (inputs) => embed(model, inputs)),
        indices.length,
        (done) => progress(earlier + done),
      );
    return ranked(await vectors(query, asked, 0), await vectors(document, corpus, asked.length));
  }
  const before = await search(body, "before");

  return {
    title: `Finding ${columns[0]} by ${columns[1]}`,
    training: samples(split.training),
    validation: sorted(samples(split.validation)),
    split: split.method,
    fingerprint: createHash("sha256")
      .update(JSON.stringify([encoder.hash, hash, conventions.pooling, tokens.maxLength]))
      .update(queries)
      .update(documents)
      .update(split.validation)
      .digest("hex"),
    defaults: (batchSize = BATCH_SIZE) => {
      const epochs = epochsFor(100, Math.ceil(split.training.length / batchSize), 2, 10);
      return { epochs, patience: 3, batchSize, learningRate: usesLora(options) ? 3e-4 : 2e-5 };
    },
    build: () => adapted(body, options),
    optimizer: scheduled,
    loss: (model, batch) =>
      contrast(query.embed(model, renamed(batch, "query_", "")), document.embed(model, batch), batch),
    assess: async (model) =>
      assessRetrieval(before, await search(model, "after"), (place) => excerpt(texts[0][asked[place]]), {
        count: corpus.length,
        at: (row) => excerpt(texts[1][corpus[row]]),
      }),
    save: (model, path) =>
      saveOnnx(path, model, {
        inputs: example,
        ...(model instanceof Projected && {
          dynamicAxes: encoder.dynamicAxes,
          forward: (inputs: Batch) => encoder.outputs(model, inputs, prompts.document),
        }),
      }),
    files: encoder.files(columns, {}),
    sections: [],
    details: {},
  };
}
