import { api, type Pointer } from "./api.js";
import { Bindings, type Port } from "./bindings.js";
import { free } from "./lifetime.js";
import type { Memory } from "./memory.js";
import { createSession } from "./session.js";
import { stringArray } from "./strings.js";

/** Runs a model once on the CPU to learn the types of its outputs. One that is no tensor gives undefined. */
export function probeOutputs(
  model: Uint8Array,
  inputs: readonly Port[],
  memories: readonly Memory[],
  outputs: readonly string[],
): (Port | undefined)[] {
  const ort = api();
  const feeds = new Bindings(inputs, undefined);
  const values = new BigUint64Array(new ArrayBuffer(outputs.length * BigUint64Array.BYTES_PER_ELEMENT));
  const session = createSession(model, { optimize: false });
  try {
    feeds.bind(memories);
    ort.Run(session, null, feeds.names, feeds.values, inputs.length, stringArray(outputs), outputs.length, values);
    return outputs.map((name, index) => portOf(name, values[index]));
  } finally {
    for (const value of values) if (value !== 0n) ort.ReleaseValue(value);
    feeds.release();
    free("ReleaseSession", session);
  }
}

function portOf(name: string, value: Pointer): Port | undefined {
  const ort = api();
  const answer = new Int32Array(new ArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  if (value !== 0n) ort.IsTensor(value, answer);
  if (answer[0] === 0) return undefined;
  const info = ort.GetTensorTypeAndShape(value);
  try {
    ort.GetTensorElementType(info, answer);
    const rank = Number(ort.GetDimensionsCount(info));
    const sizes = new BigInt64Array(new ArrayBuffer(rank * BigInt64Array.BYTES_PER_ELEMENT));
    if (rank > 0) ort.GetDimensions(info, sizes, rank);
    return { name, elementType: answer[0], shape: Array.from(sizes, Number) };
  } finally {
    ort.ReleaseTensorTypeAndShapeInfo(info);
  }
}
