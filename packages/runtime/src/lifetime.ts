// A worker that is terminated runs no more JavaScript, so Node itself is told how to free what the worker holds.
import { isMainThread } from "node:worker_threads";
import { api, functionAddresses, type Pointer } from "./api.js";
import { koffi } from "./library.js";

const RELEASES = ["ReleaseSession", "ReleaseValue"] as const;
type Release = (typeof RELEASES)[number];
type Hook = (release: Release, handle: Pointer) => void;

let hooks: { readonly add: Hook; readonly remove: Hook } | undefined;

function bindHook(name: string): Hook {
  const native = koffi().load(null).func(name, "int", ["void *", "void *", "void *"]);
  const addresses = functionAddresses(RELEASES);
  const { env } = koffi().node;
  return (release, handle) => native(env, addresses[RELEASES.indexOf(release)], handle);
}

/** Frees it when this thread ends, after the threads that it started. The main thread leaves that to the system. */
export function owned(release: Release, handle: Pointer): Pointer {
  if (isMainThread) return handle;
  hooks ??= { add: bindHook("napi_add_env_cleanup_hook"), remove: bindHook("napi_remove_env_cleanup_hook") };
  hooks.add(release, handle);
  return handle;
}

/** Frees what is `owned` now. */
export function free(release: Release, handle: Pointer): void {
  hooks?.remove(release, handle);
  api()[release](handle);
}
