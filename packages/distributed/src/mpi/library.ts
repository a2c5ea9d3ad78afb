import type { LibraryHandle } from "koffi";
import type { Reducible } from "../arguments.js";
import { DistributedError } from "../errors.js";
import type { Family, Launch } from "./launcher.js";
import { addressOf, openGlobally } from "./native.js";

/** A communicator, datatype or operation: an address in Open MPI, and an int in MPICH. */
export type Handle = bigint | number;

/** Each predefined handle, from the two `mpi.h`: Open MPI's symbol, and MPICH's number. */
const HANDLES = {
  world: ["ompi_mpi_comm_world", 0x44000000],
  noInfo: ["ompi_mpi_info_null", 0x1c000000],
  sum: ["ompi_mpi_op_sum", 0x58000003],
  byte: ["ompi_mpi_byte", 0x4c00010d],
  float32: ["ompi_mpi_float", 0x4c00040a],
  float64: ["ompi_mpi_double", 0x4c00080b],
  int32: ["ompi_mpi_int32_t", 0x4c000439],
  int64: ["ompi_mpi_int64_t", 0x4c00083a],
} as const satisfies Record<Reducible | "world" | "noInfo" | "sum" | "byte", readonly [string, number]>;

const ABIS = {
  "Open MPI": { version: 40, names: ["libmpi"], handle: "uintptr_t", sharedMemory: 0, debianPackage: "openmpi-bin" },
  // Debian renames the library, so that it can be installed beside Open MPI.
  MPICH: { version: 12, names: ["libmpi", "libmpich"], handle: "int", sharedMemory: 1, debianPackage: "mpich" },
} as const;

const FUNCTIONS = {
  Initialized: ["pointer"],
  Init_thread: ["pointer", "pointer", "int", "pointer"],
  Finalize: [],
  Comm_rank: ["handle", "pointer"],
  Comm_size: ["handle", "pointer"],
  Comm_split_type: ["handle", "int", "int", "handle", "pointer"],
  Comm_free: ["pointer"],
  Iallgather: ["pointer", "int", "handle", "pointer", "int", "handle", "handle", "pointer"],
  Ialltoall: ["pointer", "int", "handle", "pointer", "int", "handle", "handle", "pointer"],
  Ibcast: ["pointer", "int", "handle", "int", "handle", "pointer"],
  Reduce_local: ["pointer", "pointer", "int", "handle", "handle"],
  Test: ["pointer", "pointer", "pointer"],
} as const;

interface ArgumentTypes {
  pointer: ArrayBufferView | null;
  handle: Handle;
  int: number;
}
type Arguments<P> = { [I in keyof P]: ArgumentTypes[P[I] & keyof ArgumentTypes] };
type Signature<P> = P extends readonly [...infer Each] ? (...args: Arguments<Each>) => void : never;
type Functions = { readonly [Name in keyof typeof FUNCTIONS]: Signature<(typeof FUNCTIONS)[Name]> };
type Handles = Readonly<Record<keyof typeof HANDLES, Handle>>;

/** The C functions without their prefix. A failed status is thrown. */
export interface Mpi extends Functions {
  readonly file: string;
  readonly handles: Handles;
  /** MPI_COMM_TYPE_SHARED. */
  readonly sharedMemory: number;
  /** Reads a handle that a function wrote. */
  handleIn(buffer: ArrayBuffer): Handle;
}

/** Loads the system's library for this launcher. */
export function loadMpi({ evidence, families }: Launch): Mpi {
  const failures: string[] = [];
  for (const family of families) {
    const { version, names } = ABIS[family];
    for (const name of names) {
      const file = process.platform === "darwin" ? `${name}.${version}.dylib` : `${name}.so.${version}`;
      try {
        return bind(openGlobally(file), file, family);
      } catch (error) {
        failures.push(`${family}'s ${file} (${(error as Error).message})`);
      }
    }
  }
  const problem =
    `this process is one of an MPI job (${evidence}), but cannot load ${failures.join(" or ")}. Install it on every ` +
    `machine (Debian: apt install ${ABIS[families[0]].debianPackage}), or add the launcher's lib folder to LD_LIBRARY_PATH.`;
  throw new DistributedError("MPI_UNAVAILABLE", "world", problem);
}

function bind(library: LibraryHandle, file: string, family: Family): Mpi {
  const { handle, sharedMemory } = ABIS[family];
  const types = { pointer: "void *", int: "int", handle };
  const functions = Object.entries(FUNCTIONS).map(([name, parameters]) => {
    const native = library.func(
      `MPI_${name}`,
      "int",
      parameters.map((parameter) => types[parameter]),
    );
    const checked = (...args: unknown[]): void => {
      const status: number = native(...args);
      if (status !== 0) throw new DistributedError("MPI_FAILURE", `MPI_${name}`, `${file} gave error code ${status}.`);
    };
    return [name, checked];
  });
  const handles = Object.entries(HANDLES).map(([name, [symbol, number]]) => [
    name,
    handle === "int" ? number : addressOf(library, symbol),
  ]);
  return {
    ...(Object.fromEntries(functions) as Functions),
    file,
    handles: Object.fromEntries(handles) as Handles,
    sharedMemory,
    handleIn: (buffer) => new (handle === "int" ? Int32Array : BigUint64Array)(buffer)[0],
  };
}
