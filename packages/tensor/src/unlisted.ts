import { NodegradError } from "@nodegrad/base/internal";
import { DTYPES, formatType, sourceOf, stopGradientOp, topologicalOrder, type Value } from "@nodegrad/graph/internal";
import { hasParameters, parametersOf, type Trainable, toMap, trainableIn } from "./parameter.js";
import { type Storage, View } from "./storage.js";
import { Tensor, viewOf } from "./tensor.js";
import { activeTrace, type Call, isArgument, type Trace } from "./tracing/trace.js";
import { mapTree } from "./tracing/tree.js";

/** The parameters that a gradient of the loss would reach, and that are neither frozen nor being differentiated. */
function unlistedParameters(trace: Trace, loss: Value): Storage[] {
  const isUnlisted = (storage: Storage): boolean => !trace.watched.has(storage) && trainableIn(storage) !== undefined;
  if (![...trace.captured].some(isUnlisted)) return [];
  return topologicalOrder([loss], (node) => !DTYPES[node.dtype].range && !stopGradientOp.matches(node))
    .map(sourceOf)
    .flatMap((source) => (source instanceof View && isUnlisted(source.storage) ? [source.storage] : []));
}

function storagesOf(holder: unknown): Storage[] {
  if (holder instanceof Tensor) return [viewOf(holder).storage];
  const parameters = hasParameters(holder) ? toMap("parameters", "the result", holder.parameters()).values() : [];
  return Array.from(parameters, (tensor) => viewOf(tensor).storage);
}

/** The storages of the tensors and modules in a tree. */
function listedBy(tree: unknown): Set<Storage> {
  const found = new Set<Storage>();
  mapTree(tree, (leaf) => {
    for (const storage of storagesOf(leaf)) found.add(storage);
  });
  return found;
}

/**
 * A parameter that the model's own methods reach, and that it does not list, would silently neither train nor be saved.
 * One of another model, such as a teacher or a discriminator, is read outside those methods or passed to them.
 */
export function refuseHiddenParameters(where: string, trace: Trace, loss: Value): void {
  const listings = new Map<object, Set<Storage>>();
  const hides = ({ module, args }: Call, storage: Storage): boolean => {
    const listed = listings.get(module) ?? listedBy(module);
    listings.set(module, listed);
    if (listed.has(storage) || listedBy(args).has(storage)) return false;
    return [...listed].every((own) => trace.watched.has(own) || !trainableIn(own));
  };
  for (const storage of unlistedParameters(trace, loss)) {
    const call = [...(trace.readers.get(storage) ?? [])].find((each) => hides(each, storage));
    if (call === undefined) continue;
    const problem = `${call.module.constructor.name} computes with a parameter, ${formatType(storage)}, that it does not list, so that would be neither trained nor saved.`;
    const advice =
      "Keep it in an ordinary field, and not in a #private one, a closure or an object of another class. Or freeze it.";
    throw new NodegradError("INVALID_ARGUMENT", where, `${problem} ${advice}`);
  }
}

const trained = new WeakSet<Storage>();

/** Notes that a Trainer has these parameters, so that others may read them. */
export function registerTrained(where: string, model: Trainable): void {
  for (const tensor of parametersOf(where, model).values()) trained.add(viewOf(tensor).storage);
}

/** A parameter that the loss depends on, and that is in no module and no Trainer, was meant to train and never would. */
export function refuseLooseParameters(where: string, loss: Tensor): void {
  const trace = activeTrace() as Trace;
  const strangers = unlistedParameters(trace, trace.read(where, viewOf(loss))).filter((each) => !trained.has(each));
  const listed = listedBy(strangers.length > 0 ? [...trace.modules] : []);
  const loose = strangers.find((storage) => !listed.has(storage));
  if (loose === undefined) return;
  const problem = `the loss depends on a parameter, ${formatType(loose)}, that the model does not list, so that would be neither trained nor saved.`;
  const advice =
    "Put it in a field of the model that is not #private, or if it should not train, use stopGradient on it.";
  throw new NodegradError("INVALID_ARGUMENT", where, `${problem} ${advice}`);
}

/** Whether a value is an argument of the traced function, or a parameter that can train. */
export function kindOfInput(value: Value): "argument" | "parameter" | undefined {
  const source = sourceOf(value);
  if (source instanceof View) return trainableIn(source.storage) && "parameter";
  return isArgument(source) ? "argument" : undefined;
}
