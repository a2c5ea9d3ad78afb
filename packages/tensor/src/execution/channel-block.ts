import { blockProbe, type Computation, PLAIN_CPU, planComputation, tunedCpu } from "@nodegrad/graph/compiler";
import { convOp, countOf, DTYPES, gradients, input, ops } from "@nodegrad/graph/internal";
import { Memory, RuntimeError, runtimeVersion } from "@nodegrad/runtime";
import { probeOutputs } from "@nodegrad/runtime/internal";
import { CpuProgram } from "./cpu-program.js";
import { runProgram } from "./execute.js";
import { SharedUpdates } from "./shared-update.js";

let found: { readonly block: number | undefined } | undefined;

/**
 * How many channels the runtime's blocked convolution takes at a time: 8 with AVX2, and 16 with AVX-512. It is
 * undefined off x64, the one architecture for which every build of the runtime has that kernel.
 */
export function channelBlock(): number | undefined {
  found ??= { block: process.arch === "x64" ? findBlock() : undefined };
  return found.block;
}

/** The kernels are not a public part of the runtime, so a new version has to show that they still mean the same. */
function findBlock(): number {
  const x = { name: "x", elementType: DTYPES.float32.onnx, shape: [1, 4, 1, 1] };
  const block = probeOutputs(blockProbe(), [x], [new Memory(new Float32Array(4))], ["y"])[0]?.shape[1];
  if (block && Buffer.compare(trial(block, true), trial(block, false)) === 0) return block;
  throw new RuntimeError(
    "RUNTIME_FAILURE",
    `conv2d: the blocked convolution of ONNX Runtime ${runtimeVersion()} gives other numbers than its plain one. ` +
      "Install another version of onnxruntime-node.",
  );
}

/** Each use of the kernels, forward and backward. Its numbers are small and whole, so no order of adding rounds. */
function trial(block: number, tuned: boolean): Buffer {
  const shapes = [
    [block, 2, 4, 8],
    [block, 2, 3, 3],
    [2 * block, block, 3, 3],
    [2 * block, 1, 3, 3],
  ];
  const inputs = shapes.map((shape) => input({ shape, dtype: "float32" }, undefined));
  const window = { kernel: [3, 3], stride: [1, 1], padding: [1, 1], dilation: [1, 1] } as const;
  const [x, ...weights] = inputs;
  const y = weights.reduce(
    (images, weight) => convOp([images, weight], { window, groups: weight.shape[1] === 1 ? 2 * block : 1 }),
    x,
  );
  const rows = convOp([x, weights[0]], { window, groups: 1 });
  const scale = ops.sum(ops.square(rows), [0, 2, 3], { keepDims: true });
  const fused = ops.sub(rows, ops.add(ops.mul(rows, scale), scale));
  const computation: Computation = { inputs, outputs: [y, fused, ...gradients(ops.sum(y), weights)], writes: [] };
  const plan = planComputation(computation, tuned ? tunedCpu({ channelBlock: () => block }) : PLAIN_CPU);
  const program = new CpuProgram(plan, { optimize: false, singleOp: false, oneThread: true }, new SharedUpdates());
  const feeds = shapes.map(
    (shape) => new Memory(Float32Array.from({ length: countOf(shape) }, (_, at) => (((at * at) % 13) % 3) - 1)),
  );
  try {
    const results = runProgram(program, "conv2d", { inputs: feeds, devices: [] });
    // Adding 0 makes -0 positive.
    return Buffer.concat(
      results.map((view) => new Uint8Array((view.array("conv2d") as Float32Array).map((value) => value + 0).buffer)),
    );
  } finally {
    program.release();
  }
}
