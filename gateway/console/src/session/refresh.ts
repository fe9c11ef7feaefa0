// Replaces the session's token before it expires.
import { ProviderUnavailable, refreshTokens } from "./oidc";
import { endSession, renewSession, type Session, session } from "./session";

const LOCK = "slipway.refresh";
// The new tokens reach the other tabs a moment later than the lock's release would.
const LOCK_LINGER_MS = 500;
const RETRY_MS = 5000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

async function refreshUnlessReplaced(old: Session): Promise<void> {
  const current = session.peek();
  // Another tab may have been first.
  if (!current?.refresh || (current.token !== old.token && Date.now() < current.refresh.due))
    return;

  const isCurrent = () => session.peek()?.token === current.token;
  try {
    const { provider, token } = current.refresh;
    const next = await refreshTokens(provider, token, current.lasting);
    if (isCurrent()) renewSession(current, next);
  } catch (error) {
    if (error instanceof ProviderUnavailable) throw error;
    if (isCurrent()) endSession(`Your sign-in has ended. ${(error as Error).message}`);
  }
}

let running: Promise<void> | undefined;

/**
 * Replaces `old`, or signs out if the provider refuses. Throws only ProviderUnavailable. A refresh
 * token may be good for one use, so the calls of a tab share one refresh, and tabs take turns.
 */
export function refresh(old: Session): Promise<void> {
  running ??= new Promise<void>((resolve, reject) => {
    navigator.locks
      .request(LOCK, async () => {
        await refreshUnlessReplaced(old).then(resolve, reject);
        await new Promise((release) => setTimeout(release, LOCK_LINGER_MS));
      })
      .catch(reject);
  }).finally(() => {
    running = undefined;
  });
  return running;
}

/** From now on, refreshes each session when it is due, and again while the provider is away. */
export function keepFresh(): void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const schedule = (shortestWait: number) => {
    clearTimeout(timer);
    const current = session.peek();
    if (!current?.refresh) return;
    const wait = Math.max(current.refresh.due - Date.now(), shortestWait);
    const again = () => schedule(session.peek() === current ? RETRY_MS : 0);
    timer = setTimeout(() => refresh(current).then(again, again), Math.min(wait, LONGEST_TIMER_MS));
  };
  session.subscribe(() => schedule(0));
}
