import { cpSync, promises, readdirSync, readFileSync, statSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { temporaryFolder } from "./folder.js";

/** Every file under a folder with its bytes as text, by its path there. */
export function contentsOf(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.sort().map((name) => [name, readFileSync(join(folder, name), "latin1")]));
}

/** Runs `work`, and awaits `hook` before each rename and removal, where a process might be killed or a call fail. */
export async function beforeEachChange(hook, work) {
  const originals = { rename: promises.rename, rm: promises.rm };
  for (const [name, call] of Object.entries(originals))
    promises[name] = async (...args) => {
      await hook(name, ...args);
      return call(...args);
    };
  syncBuiltinESMExports();
  try {
    return await work();
  } finally {
    Object.assign(promises, originals);
    syncBuiltinESMExports();
  }
}

/** A copy of the folder in each state that killing `work` could leave it in. */
export async function statesDuring(folder, work) {
  const states = new Map();
  const keep = () => {
    const key = JSON.stringify(Object.entries(contentsOf(folder)).filter(([name]) => !name.includes(".partial")));
    if (states.has(key)) return;
    states.set(key, temporaryFolder());
    cpSync(folder, states.get(key), { recursive: true });
  };
  await beforeEachChange(keep, work);
  return [...states.values()];
}
