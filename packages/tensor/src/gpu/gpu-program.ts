import type { NodegradError } from "@nodegrad/base/internal";
import type { Device } from "@nodegrad/device";
import { arrayOver, type BufferType, byteLengthOf, countOf, type Plan } from "@nodegrad/graph/internal";
import type { Gpu, Memory, Region } from "@nodegrad/runtime";
import { DeviceMemory } from "@nodegrad/runtime/internal";
import { liveBytes, reading } from "../execution/exposure.js";
import type { Execution, Feed, Program } from "../execution/program.js";
import type { Scratch } from "../execution/scratch.js";
import { firstFailure, type StageOptions, StageRunner } from "../execution/stage.js";
import { Storage, View } from "../storage.js";
import { reportRun } from "./activity.js";
import { Cell, hostMemory } from "./cell.js";
import { residencyOf } from "./residency.js";

/** Computes into new buffers, and once the checks have passed, gives them to the tensors that were assigned to. */
export class GpuProgram implements Program {
  readonly #device: Device;
  readonly #compute: StageRunner | undefined;
  readonly #plan: Omit<Plan, "compute" | "update">;

  constructor({ compute, update: _, ...plan }: Plan, options: StageOptions, device: Device) {
    this.#device = device;
    this.#plan = plan;
    this.#compute = compute && new StageRunner(compute, { ...options, gpu: device as Gpu });
  }

  get bytes(): number {
    return this.#compute?.bytes ?? 0;
  }

  open(where: string, inputs: readonly Feed[], devices: readonly Device[], scratch: Scratch): Execution {
    /** By buffer number. What is still here at the end is freed. */
    const made = new Map<number, Memory | DeviceMemory>();
    const take = (buffer: number): Memory | DeviceMemory => {
      const memory = made.get(buffer) as Memory | DeviceMemory;
      made.delete(buffer);
      return memory;
    };
    const commit = (): undefined => {
      for (const { input } of this.#plan.exchanges)
        if (!(inputs[input] instanceof Cell)) liveBytes(where, inputs[input]);
      for (const { input, buffer } of this.#plan.exchanges) {
        const [target, memory] = [inputs[input], take(buffer)];
        if (target instanceof Cell) target.replace(memory);
        else target.bytes.set((memory as Memory).bytes);
      }
    };
    const letGo = residencyOf(this.#device).hold();
    const close = (): void => {
      for (const memory of made.values()) if (memory.gpu) memory.release();
      letGo();
    };
    try {
      this.#allocate(made, inputs, devices);
      if (this.#compute) reportRun(this.#device as Gpu, this.#compute.nodesOnCpu);
      const compute = this.#compute;
      return {
        compute:
          compute &&
          reading(where, inputs, scratch, (feeds) =>
            compute.job((buffer) => made.get(buffer) ?? regionOf(feeds[buffer])),
          ),
        failure: () => this.#failure(made),
        outputs: () =>
          this.#plan.outputs.map((type, index) => viewOver(type, devices[index], take(inputs.length + index))),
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
  #allocate(made: Map<number, Region>, inputs: readonly Feed[], devices: readonly Device[]): void {
    const { outputs, temporaries, exchanges, alarm } = this.#plan;
    const forHost = new Set([alarm]);
    for (const { input, buffer } of exchanges) if (!(inputs[input] instanceof Cell)) forHost.add(buffer);
    for (const [index, { shape }] of outputs.entries()) {
      if (devices[index] !== this.#device || countOf(shape) <= 1) forHost.add(inputs.length + index);
    }
    for (const [index, type] of [...outputs, ...temporaries].entries()) {
      const [buffer, bytes] = [inputs.length + index, byteLengthOf(type)];
      made.set(buffer, forHost.has(buffer) ? hostMemory(bytes) : new DeviceMemory(this.#device as Gpu, bytes));
    }
  }

  #failure(made: ReadonlyMap<number, Memory | DeviceMemory>): NodegradError | undefined {
    const { alarm, checks } = this.#plan;
    const bytesOf = (buffer: number): Uint8Array => {
      const memory = made.get(buffer) as Memory | DeviceMemory;
      if (!memory.gpu) return memory.bytes;
      const host = hostMemory(memory.byteLength);
      memory.download(host);
      return host.bytes;
    };
    return alarm === undefined || arrayOver(bytesOf(alarm), "float32")[0] === 0
      ? undefined
      : firstFailure(checks, bytesOf);
  }
}

function regionOf(feed: Feed): Region {
  return feed instanceof Cell ? feed.region() : feed;
}

function viewOver(type: BufferType, device: Device, memory: Memory | DeviceMemory): View {
  const contents = device.kind === "cpu" ? arrayOver((memory as Memory).bytes, type.dtype) : new Cell(device, memory);
  return new View(new Storage(type, device, contents));
}
