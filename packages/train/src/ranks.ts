import type { World } from "@nodegrad/distributed";
import { type ErrorCode, NodegradError, type Tensor } from "@nodegrad/tensor";
import { either, type Work, workLater } from "@nodegrad/tensor/internal";
import { fromJson, toJson } from "./json.js";

type Report<T> = { readonly value: T } | { readonly problem: string; readonly code?: ErrorCode };

/** The processes that train together, which may be this one alone. */
export class Ranks {
  readonly rank: number;
  readonly size: number;
  readonly #world: World | undefined;

  constructor(world: World | undefined) {
    this.rank = world?.rank ?? 0;
    this.size = world?.size ?? 1;
    this.#world = this.size > 1 ? world : undefined;
  }

  /** Each rank's value, by rank. */
  *gather<T>(value: T): Work<T[]> {
    const world = this.#world;
    if (world === undefined) return [value];
    const text = toJson({ value });
    const texts = yield* either(
      () => world.allGather(text),
      () => world.allGatherAsync(text),
    );
    return texts.map((each) => fromJson<{ value: T }>(each).value);
  }

  /** Each rank's result. If one throws, all do, so that none is left waiting and all can carry on. */
  *agree<T>(local: () => Work<T>): Work<T[]> {
    if (this.#world === undefined) return [yield* local()];
    let value: T;
    try {
      value = yield* local();
    } catch (error) {
      const code = error instanceof NodegradError ? error.code : undefined;
      yield* this.gather<Report<T>>({ problem: String((error as Error | undefined)?.message ?? error), code });
      throw error;
    }
    return (yield* this.gather<Report<T>>({ value })).map((report, rank) => {
      if (!("problem" in report)) return report.value;
      throw new NodegradError(report.code ?? "INVALID_ARGUMENT", `rank ${rank}`, report.problem);
    });
  }

  /** `agree`, for an action that leaves the event loop running. */
  async fromAll<T>(action: () => Promise<T>): Promise<T[]> {
    return this.#world ? workLater(this.agree(() => either(never, action))) : [await action()];
  }

  /** Runs an action on rank 0 alone. All get its result, or its error. */
  async fromFirst<T>(action: () => Promise<T>): Promise<T> {
    const [first] = await workLater(
      this.agree(() => either(never, async () => (this.rank === 0 ? action() : undefined))),
    );
    return first as T;
  }

  *sum(tensors: readonly Tensor[]): Work<void> {
    const world = this.#world;
    if (world)
      yield* either(
        () => world.allReduce(tensors),
        () => world.allReduceAsync(tensors),
      );
  }

  /** Overwrites tensors with rank 0's. */
  *copyFirst(tensors: readonly Tensor[]): Work<void> {
    const world = this.#world;
    if (world)
      yield* either(
        () => world.broadcast(tensors),
        () => world.broadcastAsync(tensors),
      );
  }
}

function never(): never {
  throw new Error("This cannot be done by blocking.");
}
