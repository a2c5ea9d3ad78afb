import { formatType } from "@nodegrad/graph/internal";
import type { Tensor } from "@nodegrad/tensor";
import { REDUCIBLE, type ReduceOp, reducedAs, type TensorList } from "../arguments.js";
import { DistributedError } from "../errors.js";
import type { Communicator, Steps } from "./communicator.js";
import { type Intent, meet, parseJson, SHORT_MESSAGE_BYTES } from "./meeting.js";
import { convey } from "./packing.js";
import { combine, reduce } from "./reduction.js";
import { bytesOf, staged } from "./staging.js";

export function* allReduce(communicator: Communicator, list: TensorList, op: ReduceOp): Steps<void> {
  yield* meet(communicator, intentOf("allReduce", list, `op "${op}"`));
  for (const dtype of REDUCIBLE) {
    const tensors = distinct(list).filter((tensor) => reducedAs(tensor.dtype) === dtype);
    if (tensors.length > 0) yield* reduce(communicator, staged(tensors, true, dtype), dtype, op);
  }
  yield* confirm(communicator, "allReduce", list);
}

/** A few numbers travel in the header, and cost no more than a barrier. */
export function* allReduceNumbers(communicator: Communicator, numbers: Float64Array, op: ReduceOp): Steps<number[]> {
  const intent = { name: "allReduceNumbers", arguments: `${counted(numbers.length, "number")}, op "${op}"` };
  const bytes = bytesOf(numbers);
  if (bytes.length > 0 && bytes.length <= SHORT_MESSAGE_BYTES) {
    const parts = yield* meet(communicator, intent, bytes);
    combine(communicator, parts, "float64", op);
    bytes.set(parts[0]);
  } else {
    yield* meet(communicator, intent);
    yield* reduce(communicator, [{ bytes, length: bytes.length }], "float64", op);
  }
  return Array.from(numbers);
}

export function* broadcast(communicator: Communicator, list: TensorList, from: number): Steps<void> {
  yield* meet(communicator, intentOf("broadcast", list, `from ${from}`));
  const sends = communicator.rank === from;
  yield* convey(staged(distinct(list), sends), {
    buffer: communicator.front,
    sends,
    receives: !sends,
    transfer: (bytes) => communicator.broadcast(bytes, from),
  });
  yield* confirm(communicator, "broadcast", list);
}

/** A rank may have given a buffer away while it awaited the transfers, and then no rank has the right result. */
function* confirm(communicator: Communicator, name: string, { all }: TensorList): Steps<void> {
  const own = all.findIndex(({ initialized }) => !initialized);
  const lost = (yield* meet(communicator, { name }, Buffer.from(String(own)))).map(parseJson<number>);
  const rank = lost.findIndex((index) => index >= 0);
  if (rank < 0) return;
  const problem =
    `on rank ${rank}, the buffer of tensor ${lost[rank]} was transferred or shrunk before the call had ended, so ` +
    "the call's tensors hold no result. Await it first, or hand over a copy.";
  throw new DistributedError("BUFFER_LOST", name, problem);
}

export function* allGather<T>(communicator: Communicator, json: string): Steps<T[]> {
  const messages = yield* meet(communicator, { name: "allGather" }, Buffer.from(json));
  return messages.map(parseJson<T>);
}

export function* barrier(communicator: Communicator): Steps<void> {
  yield* meet(communicator, { name: "barrier" });
}

function intentOf(name: string, { all, firsts }: TensorList, option: string): Intent {
  const tensors = all.map(
    (tensor, index) => formatType(tensor) + (firsts[index] === index ? "" : ` (tensor ${firsts[index]} again)`),
  );
  return { name, arguments: `${counted(all.length, "tensor")}, ${option}`, tensors };
}

function distinct({ all, firsts }: TensorList): Tensor[] {
  return all.filter((tensor, index) => firsts[index] === index && tensor.size > 0);
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
