import type { NodegradError } from "@nodegrad/base/internal";
import type { Device } from "@nodegrad/device";
import type { Plan } from "@nodegrad/graph/compiler";
import { arrayOver, byteLengthOf, countOf, type Sizes, type TensorType } from "@nodegrad/graph/internal";
import type { Gpu, Memory, Region } from "@nodegrad/runtime";
import { DeviceMemory } from "@nodegrad/runtime/internal";
import { liveBytes, reading } from "../execution/exposure.js";
import type { Execution, Feed, Operands, Program } from "../execution/program.js";
import type { Scratch } from "../execution/scratch.js";
import { buffersIn, firstFailure, type StageOptions, StageRunner, typeAt } from "../execution/stage.js";
import { Storage, View } from "../storage.js";
import { reportRun } from "./activity.js";
import { GpuBuffer, hostMemory } from "./gpu-buffer.js";
import { residencyOf } from "./residency.js";

/** Computes into new buffers, and once the checks have passed, gives them to the tensors that were assigned to. */
export class GpuProgram implements Program {
  readonly #device: Device;
  readonly #compute: StageRunner | undefined;
  readonly #plan: Omit<Plan, "compute">;
  readonly #outputs: readonly number[];

  constructor({ compute: [compute], ...plan }: Plan, options: StageOptions, device: Device) {
    this.#device = device;
    this.#plan = plan;
    this.#outputs = buffersIn(plan, "output");
    this.#compute = compute && new StageRunner(compute, { ...options, gpu: device as Gpu });
  }

  get bytes(): number {
    return this.#compute?.bytes ?? 0;
  }

  open(where: string, operands: Operands, scratch: Scratch): Execution {
    const [{ inputs, devices, sizes }, { buffers, exchanges = [] }] = [operands, this.#plan];
    /** By buffer number. What is still here at the end is freed. */
    const made = new Map<number, Memory | DeviceMemory>();
    const take = (buffer: number): Memory | DeviceMemory => {
      const memory = made.get(buffer) as Memory | DeviceMemory;
      made.delete(buffer);
      return memory;
    };
    const commit = (): undefined => {
      for (const { input } of exchanges) if (!(inputs[input] instanceof GpuBuffer)) liveBytes(where, inputs[input]);
      for (const { input, buffer } of exchanges) {
        const [target, memory] = [inputs[input], take(buffer)];
        if (target instanceof GpuBuffer) target.replace(memory);
        else target.bytes.set((memory as Memory).bytes);
      }
    };
    const letGo = residencyOf(this.#device).hold();
    const close = (): void => {
      for (const memory of made.values()) if (memory.gpu) memory.release();
      letGo();
    };
    try {
      this.#allocate(made, operands);
      if (this.#compute) reportRun(this.#device as Gpu, this.#compute.nodesOnCpu);
      const compute = this.#compute;
      return {
        compute:
          compute &&
          reading(where, inputs, scratch, (feeds) =>
            compute.job((buffer) => made.get(buffer) ?? regionOf(feeds[buffer]), sizes),
          ),
        failure: () => this.#failure(made, sizes),
        outputs: () =>
          this.#outputs.map((buffer, index) => viewOver(typeAt(buffers[buffer], sizes), devices[index], take(buffer))),
        commit,
        close,
      };
    } catch (error) {
      close();
      throw error;
    }
  }

  release(): void {
    this.#compute?.release();
  }

  /** A result of one element, such as a loss, is about to be read, so it is delivered to the host. */
  #allocate(made: Map<number, Region>, { inputs, devices, sizes }: Operands): void {
    const { buffers, exchanges = [], failureFlag } = this.#plan;
    const types = buffers.map((buffer) => typeAt(buffer, sizes));
    const forHost = new Set([failureFlag]);
    for (const { input, buffer } of exchanges) if (!(inputs[input] instanceof GpuBuffer)) forHost.add(buffer);
    for (const [index, buffer] of this.#outputs.entries()) {
      if (devices[index] !== this.#device || countOf(types[buffer].shape) <= 1) forHost.add(buffer);
    }
    for (const [buffer, type] of types.entries()) {
      if (buffers[buffer].role === "input") continue;
      const bytes = byteLengthOf(type);
      made.set(buffer, forHost.has(buffer) ? hostMemory(bytes) : new DeviceMemory(this.#device as Gpu, bytes));
    }
  }

  #failure(made: ReadonlyMap<number, Memory | DeviceMemory>, sizes?: Sizes): NodegradError | undefined {
    const { failureFlag } = this.#plan;
    const bytesOf = (buffer: number): Uint8Array => {
      const memory = made.get(buffer) as Memory | DeviceMemory;
      if (!memory.gpu) return memory.bytes;
      const host = hostMemory(memory.byteLength);
      memory.download(host);
      return host.bytes;
    };
    return failureFlag === undefined || arrayOver(bytesOf(failureFlag), "float32")[0] === 0
      ? undefined
      : firstFailure(this.#plan, bytesOf, sizes);
  }
}

function regionOf(feed: Feed): Region {
  return feed instanceof GpuBuffer ? feed.region() : feed;
}

function viewOver(type: TensorType, device: Device, memory: Memory | DeviceMemory): View {
  const contents =
    device.kind === "cpu" ? arrayOver((memory as Memory).bytes, type.dtype) : new GpuBuffer(device, memory);
  return new View(new Storage(type, device, contents));
}
