export type Family = "Open MPI" | "MPICH";

/** What the environment says about the job, before any library is loaded. */
export interface Launch {
  /** The variable that gave it away, with its value. */
  readonly evidence: string;
  /** Neither PMIx alone nor `mpiexec -pmi-port` tells. */
  readonly size: number | undefined;
  /** The libraries that can talk to this launcher, likeliest first. */
  readonly families: readonly Family[];
}

/** Nothing if this process is on its own. `mpirun` comes first, since inside Slurm its ranks inherit Slurm's variables. */
export function findLaunch(env: NodeJS.ProcessEnv): Launch | undefined {
  // Only srun sets this one. A batch script has SLURM_NTASKS too, and is a single process.
  const inSlurmStep = Boolean(env.SLURM_STEP_NUM_TASKS);
  const signs: readonly [string, readonly Family[]][] = [
    ["OMPI_COMM_WORLD_SIZE", ["Open MPI"]],
    ["PMI_SIZE", inSlurmStep ? ["MPICH", "Open MPI"] : ["MPICH"]],
    ["PMI_PORT", ["MPICH"]],
    ["SLURM_STEP_NUM_TASKS", ["Open MPI", "MPICH"]],
    ["PMIX_RANK", ["Open MPI", "MPICH"]],
  ];
  const sign = signs.find(([name]) => env[name]);
  if (!sign) return undefined;
  const [name, families] = sign;
  const size = name === "PMIX_RANK" || name === "PMI_PORT" ? undefined : Number(env[name]);
  return size === 1 ? undefined : { evidence: `${name}=${env[name]}`, size, families };
}
