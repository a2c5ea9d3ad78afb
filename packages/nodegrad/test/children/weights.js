// The peak that each way of making 64 MB adds, as a multiple of that. All stay alive, so the peak only rises.
import { Embedding, Linear, randn } from "nodegrad";

randn([2 ** 18]);
const kept = [];
const makers = [() => new Linear(2 ** 12, 2 ** 12), () => new Embedding(2 ** 18, 64), () => randn([2 ** 12, 2 ** 12])];
const peaks = makers.map((make) => {
  const before = process.memoryUsage().rss;
  kept.push(make());
  return (process.resourceUsage().maxRSS * 1024 - before) / 2 ** 26;
});
console.log(JSON.stringify(peaks));
