import { createParser, type EventSourceMessage } from "eventsource-parser";
import { send } from "./client";
import { ApiError, Code, connectionFailed, unavailable } from "./errors";
import type { Fields, Route, Streamed } from "./routes";

/** Where a stream stands. Given again, it has the next stream go on with no gap and no repeat. */
export interface Cursor {
  id?: string;
}

export interface StreamOptions {
  signal?: AbortSignal;
  cursor?: Cursor;
  /** The server has failed if it has not begun to answer by then. */
  answerMs?: number;
  /** After so long with no byte the connection may be dead, and a new one takes over. */
  silenceMs?: number;
}

/**
 * The responses of a streaming RPC. It returns only if the server ends the stream, and throws if
 * that breaks off. It reconnects by itself after a silence, and when its token expires.
 */
export async function* stream<R extends Route>(
  route: R,
  fields: Fields<R>,
  options: StreamOptions,
): AsyncGenerator<Streamed<R>> {
  const cursor = options.cursor ?? {};
  while ((yield* connection(route, fields, options, cursor)) === "interrupted");
}

/** Reads Server-Sent Events by fetch, as an EventSource cannot send the token. */
async function* connection<R extends Route>(
  route: R,
  fields: Fields<R>,
  { signal: outer, answerMs, silenceMs }: StreamOptions,
  cursor: Cursor,
): AsyncGenerator<Streamed<R>, "ended" | "interrupted"> {
  const own = new AbortController();
  const signal = AbortSignal.any(outer ? [outer, own.signal] : [own.signal]);
  const within = <T>(milliseconds: number | undefined, step: Promise<T>) => {
    const timer = milliseconds && setTimeout(() => own.abort(), milliseconds);
    return step.finally(() => clearTimeout(timer));
  };
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const headers = { Accept: "text/event-stream", ...(cursor.id && { "Last-Event-ID": cursor.id }) };
  let answered = false;
  try {
    const { body } = await within(answerMs ?? silenceMs, send(route, fields, { signal, headers }));
    answered = true;
    const reader = (body ?? connectionFailed()).pipeThrough(new TextDecoderStream()).getReader();
    for (;;) {
      const { done, value } = await within(silenceMs, reader.read()).catch(connectionFailed);
      if (done) throw unavailable();
      parser.feed(value);
      for (const { event, data, id } of events.splice(0)) {
        if (event === "end") return "ended";
        const { result, error } = JSON.parse(data);
        // The next request refreshes the token, or ends the session.
        if (error?.code === Code.unauthenticated) return "interrupted";
        if (error) throw new ApiError(error);
        cursor.id = id ?? cursor.id;
        if (result) yield result;
      }
    }
  } catch (error) {
    if (!own.signal.aborted) throw error;
    if (answerMs && !answered) throw unavailable("The server does not answer.");
    return "interrupted";
  } finally {
    own.abort();
  }
}
