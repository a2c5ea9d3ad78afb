import { wholeNumber } from "@nodegrad/base/internal";
import { cpuDevice, type Device } from "@nodegrad/device";
import type { Shape } from "@nodegrad/graph";
import {
  checkSize,
  countOf,
  normal,
  ops,
  randomBits,
  requireFloat,
  uniform,
  type Value,
} from "@nodegrad/graph/internal";
import { compose } from "./compose.js";
import { type CreationOptions, creationType } from "./creation.js";
import { BLOCK_ELEMENTS, type Distribution, drawInBlocks } from "./draw-in-blocks.js";
import { counterAt, randomCounter, reseed } from "./random-stream.js";
import { type Tensor, viewOf, wrap } from "./tensor.js";
import { activeTrace, untraced } from "./tracing/trace.js";

let oneDraw: Tensor | undefined;

let part: Tensor | undefined;

/** Has a micro-batch draw the numbers that its samples get in the whole batch. `place` is int32 [first sample, samples]. */
export function asSamples<T>(place: Tensor, body: () => T): T {
  const outer = part;
  part = place;
  try {
    return body();
  } finally {
    part = outer;
  }
}

/** Makes a tensor from the stream's next counter. */
export function draw(name: string, settings: unknown, device: Device, build: (counter: Value) => Value): Tensor {
  return compose(name, [nextCounter()], settings, ([counter]) => build(counter), { device });
}

/** The state for one draw. The stream moves on. */
export function nextCounter(): Tensor {
  oneDraw ??= untraced(() => counterAt(0, 1));
  const [counter, place] = [randomCounter(), activeTrace() && part];
  const state = place
    ? compose("counterOfSamples", [counter, place], undefined, (parts) => ops.concat(parts, 0))
    : counter.clone();
  counter.assign(counter.add(oneDraw));
  return state;
}

/**
 * Restarts this thread's random numbers, which are otherwise seeded unpredictably. Initial weights and a
 * loader's order come from them too.
 */
export function manualSeed(seed: number): void {
  reseed(wholeNumber("manualSeed", "the seed", seed, 0));
}

/** `settings` must tell the distribution apart from every other of this name. */
function drawFloats(
  name: string,
  wanted: Shape,
  options: CreationOptions,
  distribution: Distribution,
  settings?: unknown,
): Tensor {
  const { device, ...type } = creationType(name, wanted, options);
  requireFloat(name, "the dtype", type);
  if (activeTrace() || device.kind !== "cpu" || countOf(type.shape) <= BLOCK_ELEMENTS) {
    return draw(name, [type, settings], device, (counter) => distribution(counter, type.shape, type.dtype));
  }
  checkSize(name, type);
  return wrap(drawInBlocks(name, settings, viewOf(nextCounter()), type, distribution));
}

/** `rand(shape).mul(2 * bound).sub(bound)`, without the tensors in between. */
export function randWithin(shape: Shape, bound: number): Tensor {
  return drawFloats("rand", shape, {}, (...args) => ops.sub(ops.mul(uniform(...args), 2 * bound), bound), bound);
}

/** Uniform from 0 up to but not including 1, in steps of 2⁻²⁴. */
export function rand(shape: Shape, options: CreationOptions = {}): Tensor {
  return drawFloats("rand", shape, options, uniform);
}

/** Normal, with mean 0 and variance 1. */
export function randn(shape: Shape, options: CreationOptions = {}): Tensor {
  return drawFloats("randn", shape, options, normal);
}

/** Pairs of these make a whole number that a JavaScript number holds exactly. */
const HALF_BITS = 26;

function joinHalves(halves: Int32Array, index: number): number {
  return halves[2 * index] * 2 ** HALF_BITS + halves[2 * index + 1];
}

/** A seed for a stream of someone's own, taken from the global one. */
export function drawSeed(): number {
  const halves = untraced(() =>
    draw("seed", undefined, cpuDevice(), (counter) => randomBits(counter, [2], HALF_BITS)).data(),
  );
  return joinHalves(halves as Int32Array, 0);
}

/** 0 to length - 1 in an order that depends on the seed and the round alone, by Fisher and Yates's shuffle. */
export function permutation(length: number, seed: number, round: number): Int32Array {
  const build = ([counter]: Value[]): Value => randomBits(counter, [1, 2 * length], HALF_BITS);
  const halves = untraced(() => compose("permutation", [counterAt(seed, round)], length, build).data()) as Int32Array;
  const order = new Int32Array(length);
  for (let index = 0; index < length; index++) {
    const other = joinHalves(halves, index) % (index + 1);
    order[index] = order[other];
    order[other] = index;
  }
  return order;
}
