import { AsyncLocalStorage } from "node:async_hooks";

/** Hears of the loaders that some code uses, however they are wrapped. */
export interface PassObserver<Loader> {
  made(loader: Loader): void;
  /**
   * Must call `start`, which takes the pass's order from the loader's state. `identity` is the same in any process for
   * a loader of the same data. The result is called when the pass gives its last batch, or is closed.
   */
  begin(loader: Loader, identity: () => string, start: () => void): () => void;
}

const observers = new AsyncLocalStorage<PassObserver<object>>();

export function observingPasses<T>(observer: PassObserver<object>, work: () => T): T {
  return observers.run(observer, work);
}

export function passObserver(): PassObserver<object> | undefined {
  return observers.getStore();
}
