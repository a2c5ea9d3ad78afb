// save-pretrained.js FOLDER...
// For ../python/pretrained_checks.py: saves each model as it is, an adapter for it, and the two merged.
import { join } from "node:path";
import { loadPretrained, manualSeed, randn, saveAdapter, savePretrained } from "nodegrad";

manualSeed(1);
for (const folder of process.argv.slice(2)) {
  const model = await loadPretrained(folder);
  await savePretrained(join(folder, "saved"), model);
  const { model_type, use_swiglu_ffn } = model.config;
  model.addLora(
    model_type === "resnet" ? "convolution" : use_swiglu_ffn ? ["attention", "weights_out"] : "all-linear",
    { rank: 2, alpha: 3 },
  );
  for (const [path, x] of model.parameters()) if (path.endsWith("loraB")) x.assign(randn(x.shape).mul(0.1));
  await saveAdapter(join(folder, "adapter"), model);
  await savePretrained(join(folder, "merged"), model);
}
