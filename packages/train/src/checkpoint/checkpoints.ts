import { inOrder } from "@nodegrad/base/internal";
import { liveStateOf } from "@nodegrad/optimizers/internal";
import { type DType, empty, type Tensor } from "@nodegrad/tensor";
import { workLater } from "@nodegrad/tensor/internal";
import { type RunState, readRandom, writeRandom } from "../fit/position.js";
import type { Learner } from "../learner.js";
import { addCheckpoint, checkpointsIn } from "./folder.js";
import { type Checkpoint, encodeCheckpoint, readCheckpoint, TENSOR_FILES } from "./format.js";
import { asWriter } from "./writer.js";

export const DEFAULT_KEEP = 2;

/** Takes everything as it is at the call. */
export async function saveCheckpoint(
  where: string,
  learner: Learner,
  run: RunState,
  folder: string,
  keep: number,
): Promise<void> {
  run.update?.();
  learner.scriptOptions.begin();
  const { tensors, values } = liveStateOf(learner.objective.optimizer);
  const { write, discard } = encodeCheckpoint(where, folder, {
    state: {
      optimizer: values,
      random: run.random ?? learner.objective.random.use(readRandom),
      scriptOptions: learner.scriptOptions.declared,
      sizes: learner.objective.executables.map((executable) => executable.sizeHistories()),
      goodSteps: learner.policy.goodSteps,
      movesScale: learner.policy.movesScale,
      position: run.position,
    },
    tensors: { model: learner.weights(), optimizer: tensors, best: run.best ?? new Map() },
  });
  await asWriter(where, learner, folder, (path) => addCheckpoint(where, path, keep, write)).finally(discard);
}

/** Changes everything, or on an error nothing. */
export async function restoreCheckpoint(where: string, learner: Learner, folder: string): Promise<RunState> {
  const { state, tensors } = await readOnFirstRank(where, learner, folder);
  learner.checkIdle(where);
  const { optimizer } = learner.objective;
  const before = optimizer.state();
  const { options, commit } = learner.scriptOptions.merge(
    state.optimizer.options,
    state.scriptOptions,
    where === "fit",
  );
  optimizer.loadState({ tensors: tensors.optimizer, values: { ...state.optimizer, options } });
  try {
    learner.overwriteWeights(where, tensors.model);
  } catch (error) {
    optimizer.loadState(before);
    throw error;
  }
  learner.objective.random.use(() => writeRandom(state.random));
  learner.policy.goodSteps = state.goodSteps;
  if (!state.movesScale) learner.policy.startScale();
  const { executables } = learner.objective;
  if (state.sizes?.length === executables.length)
    for (const [index, executable] of executables.entries()) executable.loadSizeHistories(state.sizes[index]);
  commit();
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
async function readOnFirstRank(where: string, { ranks }: Learner, folder: string): Promise<Checkpoint> {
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
