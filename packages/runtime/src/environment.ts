import { api, environmentEntry, type Pointer } from "./api.js";
import { ARENA_ALLOCATOR, DEFAULT_MEMORY, shareArena } from "./arena.js";
import { API_VERSION } from "./function-table.js";
import { koffi } from "./library.js";
import { owned } from "./lifetime.js";
import { CAN_FLUSH_SUBNORMALS } from "./subnormals.js";
import { fixThreadCount } from "./threads/count.js";

/** Failures come back as statuses, so the runtime need not print them as well. */
export const LOG_FATAL_ONLY = 4;
const LOG_ERRORS = 3;
/** An environment has this entry if nodegrad made it. */
const POOL_ENTRY = "nodegrad.shared_pool";

export interface Environment {
  readonly handle: Pointer;
  readonly hostMemory: Pointer;
  readonly threads: number;
  /** False if `onnxruntime-node` created the environment. */
  readonly hasSharedPool: boolean;
}

let created: Environment | undefined;

/**
 * The library has one environment per process, shared with worker threads and with `onnxruntime-node`, and
 * whoever asks first configures it. It is never released, because others may outlive this thread.
 */
export function environment(): Environment {
  created ??= createEnvironment();
  return created;
}

function createEnvironment(): Environment {
  const ort = api();
  const threads = fixThreadCount();
  const threading = ort.CreateThreadingOptions();
  ort.SetGlobalIntraOpNumThreads(threading, threads);
  ort.SetGlobalInterOpNumThreads(threading, 1);
  if (CAN_FLUSH_SUBNORMALS) ort.SetGlobalDenormalAsZero(threading);
  const entries = new BigUint64Array(new ArrayBuffer(BigUint64Array.BYTES_PER_ELEMENT));
  ort.CreateKeyValuePairs(entries);
  ort.AddKeyValuePair(entries[0], POOL_ENTRY, "1");
  const handle = ort.CreateEnvWithOptions(creationOptions(threading, entries[0]));
  ort.ReleaseKeyValuePairs(entries[0]);
  ort.ReleaseThreadingOptions(threading);
  ort.DisableTelemetryEvents(handle);

  const hostMemory = ort.CreateCpuMemoryInfo(ARENA_ALLOCATOR, DEFAULT_MEMORY);
  owned("ReleaseSession", shareArena(handle, hostMemory));
  return { handle, hostMemory, threads, hasSharedPool: environmentEntry(POOL_ENTRY) !== null };
}

/** `OrtEnvCreationOptions`: the version and log level, the log's name, a logger and its argument, and these two. */
function creationOptions(threading: Pointer, entries: Pointer): Uint8Array {
  const nameAt = 48;
  const bytes = new Uint8Array(new ArrayBuffer(64));
  bytes.set(Buffer.from("nodegrad"), nameAt);
  new Uint32Array(bytes.buffer).set([API_VERSION, LOG_ERRORS]);
  new BigUint64Array(bytes.buffer).set([koffi().address(bytes) + BigInt(nameAt), 0n, 0n, threading, entries], 1);
  return bytes;
}
