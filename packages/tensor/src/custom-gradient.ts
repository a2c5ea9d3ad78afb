import { describe, NodegradError } from "@nodegrad/base/internal";
import { formatType, ops, ruleOp, sameShape, type Value } from "@nodegrad/graph/internal";
import { Tensor, viewOf, wrap } from "./tensor.js";
import { checkSynchronous, checkTraceable } from "./tracing/recording.js";
import { activeTrace, noteUserCode } from "./tracing/trace.js";

export interface BackwardContext<Inputs extends Tensor[]> {
  /** The loss's gradient with respect to the output. */
  readonly upstream: Tensor;
  readonly inputs: Inputs;
  readonly output: Tensor;
}

/** A gradient for each input, or undefined where none flows. With one input it needs no array. */
export type Backward<Inputs extends Tensor[]> = (
  context: BackwardContext<Inputs>,
) => Tensor | readonly (Tensor | undefined)[];

const WHERE = "customGradient";

/**
 * A function of tensors with a gradient rule of your own for its arguments. Parameters that it captures get their
 * usual gradients. The rule is made of ops, so it can be compiled, and differentiated in turn.
 *
 * @example const roundThrough = customGradient((x: Tensor) => x.round(), ({ upstream }) => upstream);
 */
export function customGradient<Inputs extends Tensor[] = [x: Tensor]>(
  forward: (...inputs: Inputs) => Tensor,
  backward: Backward<Inputs>,
): (...inputs: Inputs) => Tensor {
  checkTraceable(WHERE, forward, "forward");
  checkTraceable(WHERE, backward, "backward");
  return (...inputs) => {
    const views = inputs.map((input) => viewOf(input, WHERE));
    const trace = activeTrace();
    if (trace === undefined) return forward(...inputs);
    const values = views.map((view) => trace.read(WHERE, view));
    const held = (list: readonly Value[]): Inputs =>
      list.map((value, index) =>
        wrap(trace.hold(value, views[index].device).quantizedAs(views[index].quantization)),
      ) as Inputs;
    const result = viewOf(checkSynchronous(WHERE, forward(...held(values.map(ops.stopGradient)))), WHERE);
    const hold = (value: Value): Tensor => wrap(trace.hold(value, result.device).quantizedAs(result.quantization));

    // The walk asks for one input at a time, and the rule gives all at once.
    const answers = new Map<Value, readonly (Tensor | undefined)[]>();
    const rule = ({
      upstream,
      output,
      index,
    }: {
      upstream: Value;
      output: Value;
      index: number;
    }): Value | undefined => {
      noteUserCode();
      const answer =
        answers.get(upstream) ??
        checked(backward({ upstream: hold(upstream), inputs: held(values), output: hold(output) }), values);
      answers.set(upstream, answer);
      return answer[index] && trace.read(WHERE, viewOf(answer[index]));
    };
    return hold(ruleOp([trace.read(WHERE, result), ...values], { rule, alsoInside: true }));
  };
}

function checked(answer: unknown, inputs: readonly Value[]): readonly (Tensor | undefined)[] {
  const refuse = (problem: string): Error => new NodegradError("NOT_DIFFERENTIABLE", WHERE, problem);
  const list = answer instanceof Tensor ? [answer] : answer;
  if (!Array.isArray(list) || list.length !== inputs.length) {
    throw refuse(
      `the rule must give a gradient or undefined for each of the ${inputs.length} inputs, but gave ${describe(answer)}.`,
    );
  }
  for (const [index, gradient] of list.entries()) {
    const [view, input] = [gradient === undefined ? undefined : viewOf(gradient, WHERE), inputs[index]];
    if (view === undefined || (view.dtype === input.dtype && sameShape(view.shape, input.shape))) continue;
    throw refuse(`the rule gave ${formatType(view)} for input ${index}, which is ${formatType(input)}.`);
  }
  return list;
}
