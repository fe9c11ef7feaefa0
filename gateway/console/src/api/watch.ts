import { pause } from "./live";
import { stream } from "./stream";
import { inStreamSlot } from "./stream_slots";

const POLL_MS = 2000;
const REFRESH_PAUSE_MS = 400;
/** A watch answers at once, and by default has a bookmark every 5 s. */
const LIMITS = { answerMs: 5000, silenceMs: 11_000 };

/** Fetches and shows something. It gives true if that can change with no event, as a wait can. */
type Refresh = () => Promise<boolean>;

async function refreshAtEvents(filter: string, outer: AbortSignal, refresh: Refresh) {
  const own = new AbortController();
  const signal = AbortSignal.any([outer, own.signal]);
  let changesQuietly = true;
  let stale = false;
  let wake = () => {};
  const read = async () => {
    for await (const { events } of stream(
      "GET /v1/events:watch",
      { filter },
      { signal, ...LIMITS },
    )) {
      stale ||= changesQuietly || events.length > 0;
      wake();
    }
  };
  // Apart from the reading, so that a burst of events costs few calls.
  const catchUp = async () => {
    while (!signal.aborted) {
      if (stale) {
        stale = false;
        changesQuietly = await refresh();
        await pause(REFRESH_PAUSE_MS);
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
  };
  await Promise.race([read(), catchUp()]).finally(() => own.abort());
}

/** Calls `refresh` now, and after each change to an experiment that matches `filter`. */
export async function watch(filter: string, signal: AbortSignal, refresh: Refresh): Promise<void> {
  while (!signal.aborted) {
    await refresh();
    await inStreamSlot(() => refreshAtEvents(filter, signal, refresh));
    await pause(POLL_MS);
  }
}
