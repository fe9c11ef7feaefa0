import type { Violation } from "./types";

/** The canonical codes that the console tells apart. */
export const Code = {
  invalidArgument: 3,
  notFound: 5,
  alreadyExists: 6,
  permissionDenied: 7,
  failedPrecondition: 9,
  unimplemented: 12,
  unavailable: 14,
  unauthenticated: 16,
} as const;

export interface RpcStatus {
  code: number;
  message: string;
  details?: { fieldViolations?: Violation[] }[];
}

export class ApiError extends Error {
  readonly code: number;
  readonly violations: Violation[];

  constructor(status: RpcStatus) {
    super(status.message);
    this.code = status.code;
    this.violations = status.details?.flatMap((detail) => detail.fieldViolations ?? []) ?? [];
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** The same request would get these answers again. Any other may pass. */
const REFUSALS = Object.values(Code).filter((code) => code !== Code.unavailable);

export function isTransient(error: unknown): error is ApiError {
  return error instanceof ApiError && !hasCode(error, ...REFUSALS);
}

export function unavailable(message = "The server cannot be reached."): ApiError {
  return new ApiError({ code: Code.unavailable, message });
}

/** For a promise that fails only if the connection does. */
export function connectionFailed(): never {
  throw unavailable();
}

/** For `catch`: gives undefined in place of an error with one of these codes. */
export function ignoring(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
    return undefined;
  };
}

/** The error of a failed response. A body that is no google.rpc.Status is a proxy's. */
export function errorOf(httpStatus: number, body: string): ApiError {
  try {
    // A stream that fails at once has its error in an event.
    const parsed = JSON.parse(body.slice(body.indexOf("{")));
    const status = parsed.error ?? parsed;
    const isCanonical = Number.isInteger(status.code) && status.code >= 1 && status.code <= 16;
    if (isCanonical && typeof status.message === "string") {
      const error = new ApiError(status);
      if (httpStatus < 502 || isTransient(error)) return error;
    }
  } catch {
    // It is not JSON.
  }
  return unavailable(`A proxy answered with HTTP status ${httpStatus}.`);
}
