import { type Query, queryString } from "../router";
import { refresh } from "./refresh";
import { access, session, signOut } from "./session";
import type { Violation } from "./types";

/** The canonical codes that the console tells apart. */
export const Code = {
  invalidArgument: 3,
  deadlineExceeded: 4,
  notFound: 5,
  permissionDenied: 7,
  resourceExhausted: 8,
  outOfRange: 11,
  unavailable: 14,
  unauthenticated: 16,
} as const;

interface RpcStatus {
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

export function unavailable(message = "The server cannot be reached."): ApiError {
  return new ApiError({ code: Code.unavailable, message });
}

/** For a promise that fails only if the connection does. */
export function connectionFailed(): never {
  throw unavailable();
}

export interface Options {
  method?: "POST" | "DELETE";
  query?: Query;
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** A token to try in place of the session's. Its refusal signs nobody out. */
  token?: string;
}

/** A tag for templates of paths, which keeps each value within its segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

async function errorOf(response: Response): Promise<ApiError> {
  const body = await response.text().catch(connectionFailed);
  try {
    // A stream that fails at once has its error in an event.
    const parsed = JSON.parse(body.slice(body.indexOf("{")));
    return new ApiError(parsed.error ?? parsed);
  } catch {
    return unavailable(`A proxy answered with HTTP status ${response.status}.`);
  }
}

function request(route: string, options: Options, token?: string): Promise<Response> {
  const { method, query, body, signal } = options;
  return fetch(`v1/${route}${queryString(query)}`, {
    method: method ?? (body ? "POST" : "GET"),
    headers: {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(body && { "Content-Type": "application/json" }),
      ...options.headers,
    },
    body: body && JSON.stringify(body),
    signal,
  }).catch(connectionFailed);
}

/** A token can expire before its refresh, as in a laptop's sleep. The request is then repeated. */
async function requestInSession(route: string, options: Options): Promise<Response> {
  let used = session.peek();
  let response = await request(route, options, used?.token);
  if (response.status === 401 && used?.refresh) {
    await refresh(used).catch((error: Error) => {
      throw unavailable(error.message);
    });
    used = session.peek();
    if (used) response = await request(route, options, used.token);
  }
  // The first refusal signs out, and a late one must not replace its cause.
  const isCurrent = session.peek()?.token === used?.token && access.peek().state !== "refused";
  if (response.status === 401 && isCurrent) {
    signOut(used?.refresh && (await errorOf(response.clone())));
  }
  return response;
}

/** Sends a request to a path under /v1. Throws an ApiError unless it succeeds. */
export async function send(route: string, options: Options = {}): Promise<Response> {
  const response = await (options.token
    ? request(route, options, options.token)
    : requestInSession(route, options));
  if (response.ok) return response;
  throw await errorOf(response);
}

export async function call<T>(route: string, options?: Options): Promise<T> {
  return (await send(route, options)).json().catch(connectionFailed);
}
