// Keeps a page's data current, through outages.
import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import type { Query } from "../router";
import { Code, hasCode } from "./client";
import { stream } from "./stream";

const TRANSIENT = [
  Code.unavailable,
  Code.deadlineExceeded,
  Code.resourceExhausted,
  Code.outOfRange,
];
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 5000;
const REFRESH_PAUSE_MS = 300;

/** What each task that is trying to reconnect last ran into. */
export const outages = signal<ReadonlyMap<object, string>>(new Map());

function noteOutage(task: object, message?: string): void {
  if (outages.peek().get(task) === message) return;
  const next = new Map(outages.peek());
  if (message === undefined) next.delete(task);
  else next.set(task, message);
  outages.value = next;
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Fetches data, and calls `show` with each new value. It is started again after an outage. */
export type Task<T> = (signal: AbortSignal, show: (value: T) => void) => Promise<void>;

/**
 * Runs `task` until it returns or fails for good. A browser has only six connections to a server
 * for all of its tabs, so the task is also interrupted while this tab is hidden.
 */
async function persist<T>(task: Task<T>, over: AbortSignal, show: (value: T) => void) {
  let delay = FIRST_RETRY_MS;
  while (!over.aborted) {
    const turn = new AbortController();
    const interrupt = () => turn.abort();
    over.addEventListener("abort", interrupt, { signal: turn.signal });
    document.addEventListener("visibilitychange", interrupt, { signal: turn.signal });
    try {
      if (document.hidden) {
        await new Promise((resolve) => turn.signal.addEventListener("abort", resolve));
        continue;
      }
      return await task(turn.signal, (value) => {
        if (turn.signal.aborted) return;
        delay = FIRST_RETRY_MS;
        noteOutage(over);
        show(value);
      });
    } catch (error) {
      if (turn.signal.aborted) continue;
      if (!hasCode(error, ...TRANSIENT)) throw error;
      noteOutage(over, error.message);
      await pause(delay);
      delay = Math.min(2 * delay, LAST_RETRY_MS);
    } finally {
      interrupt();
    }
  }
}

export interface Loaded<T> {
  value?: T;
  error?: Error;
}

/** What `task` last showed. When `inputs` change it starts again, and meanwhile the value stays. */
export function useTask<T>(task: Task<T>, inputs: unknown[]): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    const over = new AbortController();
    persist(task, over.signal, (value) => setLoaded({ value }))
      .catch((error: Error) => setLoaded({ error }))
      .finally(() => noteOutage(over.signal));
    return () => over.abort();
  }, inputs);
  return loaded;
}

/** A task that shows one value. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]) {
  return useTask<T>(async (signal, show) => show(await load(signal)), inputs);
}

/**
 * Calls `refresh` whenever the watch tells of an event after `sequence`. `refresh` returns the
 * sequence that it has caught up with, so a burst of events costs few calls.
 */
export async function watch(
  query: Query,
  sequence: string,
  signal: AbortSignal,
  refresh: () => Promise<string>,
): Promise<void> {
  type Response = { events: { sequence: string }[] };
  for await (const { events } of stream<Response>("events:watch", { query, signal })) {
    if (events.every((event) => BigInt(event.sequence) <= BigInt(sequence))) continue;
    sequence = await refresh();
    await pause(REFRESH_PAUSE_MS);
  }
}
