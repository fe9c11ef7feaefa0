// Keeps a page's data current, through outages.
import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { isTransient } from "./errors";

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 5000;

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
 * Runs `task` until it returns or is refused. It is interrupted while this tab is hidden, which
 * leaves its connections to the tabs in sight.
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
      if (!isTransient(error)) throw error;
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
      .catch((error: Error) => over.signal.aborted || setLoaded({ error }))
      .finally(() => noteOutage(over.signal));
    return () => {
      over.abort();
      noteOutage(over.signal);
    };
  }, inputs);
  return loaded;
}

/** A task that shows one value. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]) {
  return useTask<T>(async (signal, show) => show(await load(signal)), inputs);
}

/** A task that loads its value again after each pause, until `isFinal` holds of it. */
export function usePoll<T>(
  load: (signal: AbortSignal) => Promise<T>,
  pauseMs: number,
  inputs: unknown[],
  isFinal: (value: T) => boolean = () => false,
): Loaded<T> & { reload: () => void } {
  const [reloads, setReloads] = useState(0);
  const loaded = useTask<T>(
    async (signal, show) => {
      while (!signal.aborted) {
        const value = await load(signal);
        show(value);
        if (isFinal(value)) return;
        await pause(pauseMs);
      }
    },
    [...inputs, reloads],
  );
  return { ...loaded, reload: () => setReloads((count) => count + 1) };
}
