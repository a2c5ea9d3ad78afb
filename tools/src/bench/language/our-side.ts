// One job of compare.ts, in a process of its own. It prints one object of JSON, as peer_language.py does.
import { readFileSync } from "node:fs";
import {
  AdamW,
  exportRun,
  loadGenerator,
  loadPretrained,
  type Message,
  type Tensor,
  Trainer,
  tensor,
  trainLanguage,
} from "nodegrad";
import { median } from "../timing.js";
import { writeLargeModel } from "./random-model.js";

const job = JSON.parse(process.argv[2]);
const peakMegabytes = (): number => process.resourceUsage().maxRSS / 1024;

async function medianSeconds(action: () => unknown): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run <= job.repeats; run++) {
    const start = performance.now();
    await action();
    times.push((performance.now() - start) / 1000);
  }
  return median(times.slice(1));
}

const JOBS: Record<string, () => Promise<unknown>> = {
  // These two are here since a child's peak of memory starts from its parent's.
  gguf: () => exportRun(job.from, { format: "gguf", out: job.out, quantize: job.quantize }),
  large: () => writeLargeModel(job.out),
  async step() {
    const model = (await loadPretrained(job.from, { quantize: job.quantize })).addLora("all-linear", {
      rank: 8,
      alpha: 16,
    });
    const loss = (batch: Record<string, Tensor>): Tensor => model.forward(batch).loss;
    const trainer = new Trainer({ model, optimizer: new AdamW({ learningRate: 1e-4 }), loss });
    const [input_ids, labels] = [job.ids, job.labels].map((rows) => tensor(rows, { dtype: "int64" }));
    return { seconds: await medianSeconds(() => trainer.step({ input_ids, labels })) };
  },
  async generate() {
    const model = await loadPretrained(job.from, { quantize: job.quantize });
    const all = async (): Promise<void> => {
      for await (const _ of model.generate(job.prompt, { maxTokens: job.tokens, stopTokens: [] }));
    };
    return { seconds: await medianSeconds(all) };
  },
  async epoch() {
    const { metrics } = await trainLanguage(job.training, {
      from: job.from,
      out: job.out,
      validation: job.test,
      epochs: 1,
    });
    const megabytes = peakMegabytes();
    const chats: Message[][] = JSON.parse(readFileSync(job.test, "utf8")).map(
      ({ messages }: { messages: unknown }) => messages,
    );
    const prompts = chats.map((messages) => messages.slice(0, -1));
    const replies = await (await loadGenerator(job.out)).generateAll(prompts, { maxTokens: job.tokens });
    const exact = replies.filter(({ text }, at) => text === chats[at].at(-1)?.content).length / chats.length;
    const { loss, baseline, history } = metrics;
    return { seconds: history[0].seconds, megabytes, loss, exact, before: baseline.loss };
  },
};

const result = await JOBS[job.name]();
console.log(JSON.stringify({ megabytes: peakMegabytes(), ...(result as object | undefined) }));
