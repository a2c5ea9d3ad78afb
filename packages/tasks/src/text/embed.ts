import { createHash } from "node:crypto";
import { invalidArgument } from "@nodegrad/base/internal";
import { crossEntropy, normalize } from "@nodegrad/layers";
import { type OnnxModule, saveOnnx } from "@nodegrad/onnx";
import { NodegradError, type Tensor, tensor } from "@nodegrad/tensor";
import { permutation } from "@nodegrad/tensor/internal";
import { BATCH_SIZE } from "../backbone/classifier.js";
import { epochsFor, scheduled } from "../backbone/schedule.js";
import { assessRetrieval, type Ranking, rank } from "../goals/retrieval.js";
import { type Batch, outputsOf, type Samples, sorted } from "../run/batches.js";
import { PREPROCESSING_FILE } from "../run/folder.js";
import { passOver } from "../run/progress.js";
import type { Context, Plan } from "../run/recipe.js";
import { type RunResult, runRecipe } from "../run/run.js";
import { option } from "../run/words.js";
import type { TableSource } from "../table/read/read.js";
import { excerpt, loadEncoder, MODEL_FILE, pooled, tokenize } from "./encoder.js";
import { checkEncoderOptions, type EmbeddingsOptions } from "./options.js";
import { type Pairs, readPairs, WHERE } from "./pairs.js";
import type { Preprocessing } from "./predict.js";

const TEMPERATURE = 0.05;
const MOST_QUERIES = 2000;
const MOST_DOCUMENTS = 10_000;

export async function train(data: TableSource, options: EmbeddingsOptions): Promise<RunResult> {
  checkEncoderOptions(WHERE, options, ["query", "document"], ["pooling"]);
  const { pooling = "mean", batchSize = BATCH_SIZE, accumulation = 1, replicas = 1 } = options;
  if (pooling !== "mean" && pooling !== "cls") throw invalidArgument(WHERE, "pooling", '"mean" or "cls"', pooling);
  if (batchSize < 2 * accumulation * replicas) {
    const problem = `a query learns from the other documents in its part of the batch, so ${option("batchSize")} must be at least ${2 * accumulation * replicas}.`;
    throw new NodegradError("INVALID_ARGUMENT", WHERE, problem);
  }
  const prepare = (context: Context) => planFor(data, options, context);
  return runRecipe({ name: "embeddings", where: WHERE, modelFile: MODEL_FILE, prepare }, options);
}

/** The held-out queries with their right documents, and the documents to search: those, and then the others. */
function searchOf({ queries, documents, split }: Pairs, seed: number) {
  const answers = new Map<number, Set<number>>();
  for (const place of permutation(split.validation.length, seed, 0))
    if (answers.size < MOST_QUERIES) answers.set(queries[split.validation[place]], new Set());
  for (const [pair, query] of queries.entries()) answers.get(query)?.add(documents[pair]);
  const searched = new Set([...answers.values()].flatMap((right) => [...right]));
  for (const pair of permutation(documents.length, seed, 0))
    if (searched.size < MOST_DOCUMENTS) searched.add(documents[pair]);
  return { answers, searched };
}

/** InfoNCE. Another pair with the same query or the same document is no negative, so it is masked. */
function contrast(queries: Tensor, documents: Tensor, { pair, query, document }: Batch): Tensor {
  const same = (ids: Tensor): Tensor => ids.unsqueeze(1).equal(ids.unsqueeze(0)).cast("float32");
  const right = same(pair);
  const masked = same(query).maximum(same(document)).sub(right);
  return crossEntropy(
    queries
      .matmul(documents.permute([1, 0]))
      .div(TEMPERATURE)
      .sub(masked.mul(1e4)),
    right,
  );
}

async function planFor(
  data: TableSource,
  options: EmbeddingsOptions,
  context: Context,
): Promise<Plan<OnnxModule, object>> {
  const pairs = await readPairs(data, options, context);
  const { columns, texts, queries, documents, split } = pairs;
  const { backbone, tokens, example, shape, hash, files } = await loadEncoder(
    WHERE,
    options,
    "Name the float32 model.",
    context,
  );
  if (shape.length !== 3) {
    const problem = `its features are not one vector for each token. Set ${option("cut")} to the encoder's last hidden state.`;
    throw new NodegradError("UNSUPPORTED", String(options.from), problem);
  }
  const { pooling = "mean" } = options;
  const encoded = await tokenize(tokens, texts, context);
  const buckets = encoded.ids.map(({ length }) => tokens.bucket(length));
  const inputsOf = (places: Int32Array): Batch => tokens.batch(Array.from(places, (place) => encoded.ids[place]));
  const embed = (model: OnnxModule, inputs: Batch): Tensor => normalize(pooled(model, inputs, pooling));
  const renamed = (batch: Batch, from: string, to: string): Batch =>
    Object.fromEntries(Object.keys(example).map((name) => [to + name, batch[from + name]]));

  const samples = (indices: Int32Array): Samples => ({
    indices,
    compare: (a, b) => buckets[documents[a]] - buckets[documents[b]] || buckets[queries[a]] - buckets[queries[b]],
    batch: (pair) => {
      const [query, document] = [queries, documents].map((side) => pair.map((each) => side[each]));
      const ids = Object.entries({ pair, query, document }).map(([name, x]) => [name, tensor(x, { device: "cpu" })]);
      return { ...renamed(inputsOf(query), "", "query_"), ...inputsOf(document), ...Object.fromEntries(ids) };
    },
  });

  const { answers, searched } = searchOf(pairs, context.seed);
  const [asked, corpus] = [answers.keys(), searched].map((places) =>
    sorted({ indices: Int32Array.from(places), batch: inputsOf, compare: (a, b) => buckets[a] - buckets[b] }),
  );
  const rowOf = new Map(Array.from(corpus.indices, (place, row) => [place, row]));
  const right = Array.from(
    asked.indices,
    (query) => new Set(Array.from(answers.get(query) ?? [], (place) => rowOf.get(place) as number)),
  );
  async function search(model: OnnxModule, when: string): Promise<Ranking[]> {
    const progress = passOver(`Measuring recall ${when} training`, answers.size + searched.size, context);
    const vectors = (part: Samples, earlier: number) =>
      outputsOf(
        part,
        BATCH_SIZE,
        context.device,
        (inputs) => embed(model, inputs),
        (done) => progress(earlier + done),
      );
    return rank(await vectors(asked, 0), await vectors(corpus, answers.size), right);
  }
  const before = await search(backbone, "before");

  return {
    title: `Finding ${columns[0]} by ${columns[1]}`,
    training: samples(split.training),
    validation: sorted(samples(split.validation)),
    split: split.method,
    fingerprint: createHash("sha256")
      .update(JSON.stringify([hash, encoded.hash, pooling, tokens.maxLength]))
      .update(queries)
      .update(documents)
      .update(split.validation)
      .digest("hex"),
    defaults: (batchSize = BATCH_SIZE) => {
      const epochs = epochsFor(100, Math.ceil(split.training.length / batchSize), 2, 10);
      return { epochs, patience: 3, batchSize, learningRate: 2e-5 };
    },
    build: () => backbone,
    optimizer: scheduled,
    loss: (model, batch) => contrast(embed(model, renamed(batch, "query_", "")), embed(model, batch), batch),
    assess: async (model) =>
      assessRetrieval(before, await search(model, "after"), (place) => excerpt(texts[asked.indices[place]]), {
        count: searched.size,
        at: (row) => excerpt(texts[corpus.indices[row]]),
      }),
    save: (model, path) => saveOnnx(path, model, { inputs: example }),
    files: {
      ...files({}),
      [PREPROCESSING_FILE]: { columns, maxLength: tokens.maxLength, pooling } satisfies Preprocessing,
    },
    sections: [],
    details: {},
  };
}
