import { CodedError } from "@nodegrad/base";

export type DistributedErrorCode = "MPI_UNAVAILABLE" | "MPI_FAILURE" | "RANK_MISMATCH" | "RANK_LEFT" | "BUFFER_LOST";

/** The job could not be joined, or its ranks are out of step. The message starts with where it was noticed. */
export class DistributedError extends CodedError<DistributedErrorCode> {
  override readonly name: string = "DistributedError";

  constructor(code: DistributedErrorCode, where: string, problem: string, options?: ErrorOptions) {
    super(code, `${where}: ${problem}`, options);
  }
}
