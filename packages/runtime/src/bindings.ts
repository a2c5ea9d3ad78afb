import { api } from "./api.js";
import { RuntimeError } from "./errors.js";
import { free, owned } from "./lifetime.js";
import { Region } from "./memory.js";
import { type Gpu, sameGpu } from "./providers.js";
import { stringArray } from "./strings.js";

/** One input or output of a session. */
export interface Port {
  readonly name: string;
  /** A value of ONNX's `TensorProto.DataType`. */
  readonly elementType: number;
  readonly shape: readonly number[];
}

/** The sizes of a run's symbolic axes, by name. Ports are bound again whenever this is another object. */
export type Sizes = Readonly<Record<string, number>>;

/** A port whose shape may follow a run's sizes. */
export interface SizedPort extends Omit<Port, "shape"> {
  readonly shape: Port["shape"] | ((sizes: Sizes) => Port["shape"]);
}

/** By element type. Strings (8) are objects inside the runtime, and cannot live in a caller's buffer. */
const ELEMENT_BYTES: readonly number[] = [0, 4, 1, 1, 2, 2, 4, 8, 0, 1, 2, 8, 4, 8, 8, 16, 2];

const NO_SIZES: Sizes = {};

/**
 * The runtime's values for a list of ports. A value is made when a port first meets a `Region`, and serves for
 * as long as runs name that same one. Every run names all of its memory, so none can have been collected.
 */
export class Bindings {
  readonly names: BigUint64Array;
  readonly values: BigUint64Array;
  readonly #ports: readonly SizedPort[];
  readonly #shapes: BigInt64Array[] = [];
  readonly #byteLengths: number[] = [];
  #sizes: Sizes | undefined;
  readonly #boundIds: number[];
  readonly #gpu: Gpu | undefined;

  constructor(ports: readonly SizedPort[], gpu: Gpu | undefined) {
    this.#gpu = gpu;
    this.#ports = ports;
    for (const [index, { shape }] of ports.entries()) if (typeof shape !== "function") this.#shape(index, shape);
    this.#boundIds = ports.map(() => 0);
    this.names = stringArray(ports.map(({ name }) => name));
    this.values = new BigUint64Array(new ArrayBuffer(ports.length * BigUint64Array.BYTES_PER_ELEMENT));
  }

  bind(memories: readonly Region[], sizes: Sizes = NO_SIZES): void {
    const ports = this.#ports;
    if (sizes !== this.#sizes) this.#resize(sizes);
    if (memories.length !== ports.length) {
      throw misuse(`got ${memories.length} buffers for ${ports.length} ports (${ports.map((p) => p.name).join(", ")})`);
    }
    for (let index = 0; index < ports.length; index++) {
      const memory = memories[index];
      this.#validate(index, memory);
      if (memory.id === this.#boundIds[index]) continue;
      this.#unbind(index);
      const shape = this.#shapes[index];
      const value = api().CreateTensorWithDataAsOrtValue(
        ...memory.locate(),
        this.#byteLengths[index],
        shape,
        shape.length,
        ports[index].elementType,
      );
      this.values[index] = owned("ReleaseValue", value);
      this.#boundIds[index] = memory.id;
    }
  }

  release(): void {
    for (let index = 0; index < this.#ports.length; index++) this.#unbind(index);
  }

  #resize(sizes: Sizes): void {
    this.#sizes = undefined;
    for (const [index, { shape }] of this.#ports.entries()) {
      if (typeof shape !== "function") continue;
      this.#unbind(index);
      this.#shape(index, shape(sizes));
    }
    this.#sizes = sizes;
  }

  #shape(index: number, shape: Port["shape"]): void {
    this.#byteLengths[index] = byteLengthOf({ ...this.#ports[index], shape });
    this.#shapes[index] = BigInt64Array.from(shape, BigInt);
  }

  #validate(index: number, memory: Region): void {
    const { name, elementType } = this.#ports[index];
    const needed = this.#byteLengths[index];
    if (!(memory instanceof Region)) throw misuse(`the buffer for "${name}" is not a Memory`);
    if (memory.byteLength !== needed) throw misuse(`"${name}" takes ${needed} bytes and got ${memory.byteLength}`);
    const fault = memory.fault(Math.min(ELEMENT_BYTES[elementType], 8));
    if (fault) throw misuse(`the buffer for "${name}" ${fault}`);
    if (memory.gpu && !sameGpu(memory.gpu, this.#gpu)) throw misuse(`the buffer for "${name}" is on another device`);
  }

  #unbind(index: number): void {
    if (this.#boundIds[index] === 0) return;
    free("ReleaseValue", this.values[index]);
    this.#boundIds[index] = 0;
  }
}

function byteLengthOf({ name, elementType, shape }: Port): number {
  if (!ELEMENT_BYTES[elementType]) throw misuse(`"${name}" has element type ${elementType}, which is not numeric`);
  if (!shape.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    throw misuse(`"${name}" has shape [${shape.join(", ")}], and sizes must be whole numbers from 0`);
  }
  return shape.reduce((bytes, size) => bytes * size, ELEMENT_BYTES[elementType]);
}

export function misuse(problem: string): RuntimeError {
  return new RuntimeError("RUNTIME_MISUSE", `Session: ${problem}.`);
}
