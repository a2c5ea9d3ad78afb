import type { Device } from "@nodegrad/device";
import { type Computation, type PlanOptions, planComputation } from "@nodegrad/graph/internal";
import { threadCount } from "@nodegrad/runtime";
import { GpuProgram } from "../gpu/gpu-program.js";
import { channelBlock } from "./channel-block.js";
import { CpuProgram } from "./cpu-program.js";
import type { Program } from "./program.js";
import type { StageOptions } from "./stage.js";

export interface ExecutionSettings {
  /** Our own fast lowerings. */
  readonly tuned: boolean;
  /** Among those, the ones that need the processor's blocked convolution. */
  readonly blocked: boolean;
  /** The runtime's graph optimizer. */
  readonly optimize: boolean;
  /** Native memory that cached programs may hold. Weights and activations are not theirs, and do not count. */
  readonly cacheBytes?: number;
  /** Shard every batch into this many, where that is valid, however little it pays. */
  readonly shards?: number;
  /** Sees each computation before it is planned, so that it can be planned for another target as well. */
  readonly onCompile?: (computation: Computation) => void;
  readonly profiling?: Pick<PlanOptions, "nameOf"> & Pick<StageOptions, "profileTo">;
}

const DEFAULT_SETTINGS: ExecutionSettings = { tuned: true, blocked: true, optimize: true };

const LEAST_CACHE_BYTES = 128 * 2 ** 20;
const MOST_CACHE_BYTES = 2 ** 30;
/** A large model gets room for this many of its steps, or texts of mixed lengths would keep compiling. */
const SHAPES_TO_HOLD = 24;

let settings = DEFAULT_SETTINGS;
/** Least recently used first. */
const programs = new Map<string, Program>();
let bytes = 0;
let compilations = 0;

export type Manner = Partial<Pick<StageOptions, "singleOp" | "oneThread">>;

/**
 * The program for a key, compiled on first use. Run it at once, or `lease` it: the cache releases native
 * sessions itself, because finalizers never run inside a synchronous loop.
 */
export function programFor(graphKey: string, device: Device, manner: Manner, build: () => Computation): Program {
  const { singleOp = false, oneThread } = manner;
  // A leased program outlasts a change of settings, and has no timers.
  const isTimed = settings.profiling !== undefined;
  const key =
    device.kind === "cpu" && !oneThread && !isTimed ? graphKey : `${device} ${oneThread} ${isTimed} ${graphKey}`;
  let program = programs.get(key);
  if (program) {
    programs.delete(key);
  } else {
    const computation = build();
    settings.onCompile?.(computation);
    const plan = planComputation(computation, {
      target: device.kind,
      tuned: settings.tuned,
      threads: oneThread || singleOp ? undefined : threadCount(),
      shards: settings.shards,
      channelBlock: settings.blocked ? channelBlock : undefined,
      ...settings.profiling,
    });
    const options = { optimize: settings.optimize, singleOp, oneThread, ...settings.profiling };
    program = device.kind === "cpu" ? new CpuProgram(plan, options) : new GpuProgram(plan, options, device);
    compilations++;
    bytes += weightOf(key, program);
    shrinkTo(settings.cacheBytes ?? roomWith(program));
  }
  programs.set(key, program);
  return program;
}

const leases = new Set<{ readonly program: Program }>();

/** Keeps a program in the cache until the function that this gives is called. */
export function lease(program: Program): () => void {
  const entry = { program };
  leases.add(entry);
  return () => void leases.delete(entry);
}

function roomWith(program: Program): number {
  let largest = program.bytes;
  for (const other of programs.values()) largest = Math.max(largest, other.bytes);
  return Math.min(Math.max(SHAPES_TO_HOLD * largest, LEAST_CACHE_BYTES), MOST_CACHE_BYTES);
}

function weightOf(key: string, program: Program): number {
  return key.length + program.bytes;
}

function shrinkTo(limit: number): void {
  for (const [key, program] of programs) {
    if (bytes <= limit) return;
    if ([...leases].some((entry) => entry.program === program)) continue;
    programs.delete(key);
    bytes -= weightOf(key, program);
    program.release();
  }
}

/** For comparing the fast paths with the plain ones. What is not given goes back to its default. */
export function configureExecution(changes: Partial<ExecutionSettings> = {}): void {
  shrinkTo(0);
  settings = { ...DEFAULT_SETTINGS, ...changes };
}

export function executionSettings(): ExecutionSettings {
  return settings;
}

export function cacheStatistics(): { programs: number; bytes: number; compilations: number } {
  return { programs: programs.size, bytes, compilations };
}
