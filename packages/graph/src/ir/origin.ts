/** Which part of the user's program a node stands for. Only a profile reads it. */
export interface Origin {
  /** The module whose `forward` made it, or the name of something else, such as an optimizer. */
  readonly owner?: object | string;
  readonly isBackward?: boolean;
}

let current: Origin = {};

export function currentOrigin(): Origin {
  return current;
}

export function withOrigin<T>(origin: Origin, body: () => T): T {
  const outer = current;
  current = origin;
  try {
    return body();
  } finally {
    current = outer;
  }
}
