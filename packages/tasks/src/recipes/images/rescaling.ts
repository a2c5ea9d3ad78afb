import type { OnnxModule } from "@nodegrad/onnx";
import { type Tensor, zeros } from "@nodegrad/tensor";
import type { Statistics } from "./preprocessing.js";

const FIRST_LAYER = /Conv|MatMul|Gemm|Einsum|Normalization/;
const FROM_0_TO_1: Statistics = { mean: [0, 0, 0], deviation: [1, 1, 1] };
const FROM_0_TO_255: Statistics = { mean: [0, 0, 0], deviation: [1 / 255, 1 / 255, 1 / 255] };

/** What the model's first layer reads of the image. */
function entryOf({ inputs, nodes }: OnnxModule): string | undefined {
  const fed = new Set([inputs[0].name]);
  for (const { type, inputs, outputs } of nodes) {
    const read = inputs.find((name) => fed.has(name));
    if (read === undefined || type === "Shape") continue;
    if (FIRST_LAYER.test(type)) return read;
    for (const name of outputs) fed.add(name);
  }
  return undefined;
}

function median(values: Float32Array): number {
  return values.sort()[values.length >> 1];
}

/**
 * The levels that a model takes if its graph scales or centres them, as Keras's do. Two plain images show that its
 * first layer reads gain × (x - centre), whatever the nodes that compute this.
 */
export function rescalingIn(model: OnnxModule, like: Tensor): Statistics | undefined {
  const entry = entryOf(model);
  if (entry === undefined || entry === model.inputs[0].name) return undefined;
  const front = model.clone().setOutputs(entry);
  const black = zeros(like.shape, { device: like.device });
  const [at0, at1] = [black, black.add(1)].map(
    (x) => front.forward(x)[entry].cast("float32").copyTo("cpu").data() as Float32Array,
  );
  const gains = at1.map((value, index) => value - at0[index]);
  // Padding has no gain.
  const whereMoved = (values: Float32Array) => values.filter((_, index) => gains[index] > 0);
  const [gain, centre] = [gains, at0.map((value, index) => -value / gains[index])].map(whereMoved).map(median);
  if (gain < 0.1 || centre > 2) return FROM_0_TO_255;
  // Inception's graph turns ImageNet's standardization into its own, with a gain below 1.
  return gain > 1.5 || (gain > 0.99 && centre > 0.05) ? FROM_0_TO_1 : undefined;
}
