import { inOrder } from "@nodegrad/base/internal";
import { type DType, empty, type Tensor } from "@nodegrad/tensor";
import type { Engine } from "../engine.js";
import { readRandom, writeRandom } from "../fit/position.js";
import type { RunState } from "../fit/run.js";
import { workLater } from "../work.js";
import { addCheckpoint, checkpointsIn } from "./folder.js";
import { type Checkpoint, encodeCheckpoint, readCheckpoint, TENSOR_FILES } from "./format.js";
import { asWriter } from "./writer.js";

export const DEFAULT_KEEP = 2;

/** Takes everything as it is at the call. */
export async function saveCheckpoint(
  where: string,
  engine: Engine,
  run: RunState,
  folder: string,
  keep: number,
): Promise<void> {
  const { tensors, values } = engine.objective.optimizer.state();
  const write = encodeCheckpoint(where, {
    state: {
      optimizer: values,
      random: run.random ?? readRandom(),
      goodSteps: engine.policy.goodSteps,
      movesScale: engine.policy.movesScale,
      position: run.position,
    },
    tensors: { model: engine.weights(), optimizer: tensors, best: run.best ?? new Map() },
  });
  await asWriter(where, engine, folder, (path) => addCheckpoint(where, path, keep, write));
}

/** Changes everything, or on an error nothing. */
export async function restoreCheckpoint(where: string, engine: Engine, folder: string): Promise<RunState> {
  const { state, tensors } = await readOnFirstRank(where, engine, folder);
  engine.checkIdle(where);
  const { optimizer } = engine.objective;
  const before = optimizer.state();
  optimizer.loadState({ tensors: tensors.optimizer, values: state.optimizer });
  try {
    engine.overwriteWeights(where, tensors.model);
  } catch (error) {
    optimizer.loadState(before);
    throw error;
  }
  writeRandom(state.random);
  engine.policy.goodSteps = state.goodSteps;
  if (!state.movesScale) engine.policy.startScale();
  return { position: state.position, best: tensors.best.size > 0 ? tensors.best : undefined };
}

/** After this thread's saves. Another process may drop the checkpoint that is being read, once it has a newer one. */
function readNewest(where: string, folder: string): Promise<Checkpoint> {
  const newest = async (): Promise<string | undefined> => (await checkpointsIn(where, folder)).at(-1);
  return inOrder(folder, async () => {
    for (;;) {
      const before = await newest();
      try {
        return await readCheckpoint(where, folder);
      } catch (error) {
        if ((await newest()) === before) throw error;
      }
    }
  });
}

type Outline = [path: string, shape: readonly number[], dtype: DType][];

/** The other ranks get it from rank 0, and need not see its disk. */
async function readOnFirstRank(where: string, { ranks }: Engine, folder: string): Promise<Checkpoint> {
  if (ranks.size === 1) return readNewest(where, folder);
  let read: Checkpoint | undefined;
  const { state, outlines } = await ranks.fromFirst(async () => {
    const found = await readNewest(where, folder);
    read = found;
    const outlineOf = (tensors: ReadonlyMap<string, Tensor>): Outline =>
      Array.from(tensors, ([path, { shape, dtype }]) => [path, shape, dtype]);
    return { state: found.state, outlines: TENSOR_FILES.map((name) => outlineOf(found.tensors[name])) };
  });
  const allocate = (index: number): Map<string, Tensor> =>
    new Map(outlines[index].map(([path, shape, dtype]) => [path, empty(shape, { dtype, device: "cpu" })]));
  const tensors = read?.tensors ?? { model: allocate(0), optimizer: allocate(1), best: allocate(2) };
  await workLater(ranks.copyFirst(TENSOR_FILES.flatMap((name) => [...tensors[name].values()])));
  return { state, tensors };
}
