import { ApiError, Code, connectionFailed, type Options, send, unavailable } from "./client";
import { session, signOut } from "./session";

/** Where a stream stands. Given again, it has the next stream go on with no gap and no repeat. */
export interface Cursor {
  id?: string;
}

/**
 * The responses of a streaming RPC. It returns only if the server ends the stream, and throws if
 * that breaks off. When its token expires, it goes on with the next.
 */
export async function* stream<T>(
  route: string,
  options: Options,
  cursor: Cursor = {},
): AsyncGenerator<T> {
  while ((yield* connection<T>(route, options, cursor)) === "expired") {
    if (session.peek()?.refresh) continue;
    if (session.peek()) signOut();
    throw new ApiError({ code: Code.unauthenticated, message: "The token is no longer valid." });
  }
}

/** Reads Server-Sent Events by fetch, as an EventSource cannot send the token. */
async function* connection<T>(
  route: string,
  options: Options,
  cursor: Cursor,
): AsyncGenerator<T, "ended" | "expired"> {
  const headers = { Accept: "text/event-stream", ...(cursor.id && { "Last-Event-ID": cursor.id }) };
  const { body } = await send(route, { ...options, headers });
  const reader = (body ?? connectionFailed()).pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { done, value } = await reader.read().catch(connectionFailed);
    if (done) throw unavailable();
    const events = (unfinished + value).split("\n\n");
    unfinished = events.pop() ?? "";
    for (const event of events) {
      const lines = event.split("\n");
      const field = (name: string) =>
        lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
      if (field("event") === "end") return "ended";
      const { result, error } = JSON.parse(field("data") ?? "{}");
      if (error?.code === Code.unauthenticated) return "expired";
      if (error) throw new ApiError(error);
      if (result) yield result;
      cursor.id = field("id") ?? cursor.id;
    }
  }
}
