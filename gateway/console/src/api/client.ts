import { type Query, queryString } from "../query";
import { refresh } from "../session/refresh";
import { endSession, type Session, session } from "../session/session";
import { connectionFailed, errorOf, unavailable } from "./errors";
import type { Answer, Fields, Route } from "./routes";

const TIMEOUT_MS = 20_000;
const AT_ONCE_MS = 1000;
const MAX_REFUSALS = 3;

export interface Options {
  signal?: AbortSignal;
  headers?: Record<string, string>;
  /** A token to try in place of the session's. Its refusal signs nobody out. */
  token?: string;
  /** How long `call` waits for the whole answer. */
  timeoutMs?: number;
}

function request(route: Route, fields: object, options: Options, token?: string) {
  const [method, template] = route.split(" /") as [string, string];
  const rest: Record<string, unknown> = { ...fields };
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = encodeURIComponent(String(rest[name]));
    delete rest[name];
    return value;
  });
  const hasBody = method === "POST" || method === "PATCH";
  return fetch(path + (hasBody ? "" : queryString(rest as Query)), {
    method,
    headers: {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(hasBody && { "Content-Type": "application/json" }),
      ...options.headers,
    },
    body: hasBody ? JSON.stringify(rest) : undefined,
    // Otherwise a request waits for any other of the same address, which may never be answered.
    cache: "no-store",
    signal: options.signal,
  }).catch(connectionFailed);
}

async function endSessionFor(refusal: Response, used: Session | undefined): Promise<void> {
  const { message } = errorOf(401, await refusal.clone().text().catch(connectionFailed));
  const why = message.includes("expired")
    ? "Your token has expired."
    : "The server no longer accepts your token, which may have been revoked.";
  // The refusal of an earlier token says nothing about the present one.
  if (session.peek() === used) endSession(used && `${why} Sign in again.`);
  else if (session.peek()) throw unavailable("The sign-in changed during the request.");
}

/**
 * A token can expire before its refresh, as in a laptop's sleep, or while a quiet log has yet to
 * answer. The request is then repeated, until fresh tokens too are refused at once.
 */
async function requestInSession(route: Route, fields: object, options: Options) {
  let used = session.peek();
  for (let refusals = 0; ; ) {
    const start = performance.now();
    const response = await request(route, fields, options, used?.token);
    if (response.status !== 401) return response;
    if (performance.now() - start < AT_ONCE_MS) refusals++;
    if (used?.refresh && refusals < MAX_REFUSALS) {
      await refresh(used).catch((error: Error) => {
        throw unavailable(error.message);
      });
      if (session.peek()?.id === used.id) {
        used = session.peek();
        continue;
      }
    }
    await endSessionFor(response, used);
    return response;
  }
}

/** Sends a request, with no time limit. Throws an ApiError unless it succeeds. */
export async function send<R extends Route>(route: R, fields: Fields<R>, options: Options = {}) {
  const response = await (options.token
    ? request(route, fields, options, options.token)
    : requestInSession(route, fields, options));
  if (response.ok) return response;
  throw errorOf(response.status, await response.text().catch(connectionFailed));
}

export async function call<R extends Route>(
  route: R,
  fields: Fields<R>,
  options: Options = {},
): Promise<Answer<R>> {
  const timeout = AbortSignal.timeout(options.timeoutMs ?? TIMEOUT_MS);
  const signal = AbortSignal.any(options.signal ? [options.signal, timeout] : [timeout]);
  try {
    return await (await send(route, fields, { ...options, signal })).json().catch(connectionFailed);
  } catch (error) {
    if (!timeout.aborted) throw error;
    const doubt = route.startsWith("GET") ? "" : " The request may have reached it.";
    throw unavailable(`The server does not answer.${doubt}`);
  }
}

/** The items of every page of a list. */
export async function allPages<Page extends { nextPageToken: string }, Item>(
  load: (pageToken: string) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
): Promise<Item[]> {
  const items: Item[] = [];
  let pageToken = "";
  do {
    const page = await load(pageToken);
    items.push(...itemsOf(page));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return items;
}
