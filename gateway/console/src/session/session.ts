// Who is signed in. A browser has one session with a server, which all of its tabs share.
import { signal } from "@preact/signals";
import type { Me, Provider } from "../api/types";
import { lastingStore, tabStore } from "../storage";

const KEY = "slipway.session";
/** Tells a tab that was closed or asleep whether the session that it kept still holds. */
const ID_KEY = "slipway.sessionId";
const ANSWER_WAIT_MS = 150;

export interface Tokens {
  token: string;
  /** Whether they outlive the tabs. */
  lasting: boolean;
  /** Absent for a pasted token, and if the provider gave no refresh token. */
  refresh?: {
    provider: Provider;
    token: string;
    /** When to use it, in milliseconds by the browser's clock. */
    due: number;
  };
}

export interface Session extends Tokens {
  /** When it began, in milliseconds. Refreshes keep it. */
  id: number;
  refreshes: number;
}

/** Why the sign-in page is shown. */
export interface Ending {
  message?: string;
  /** Who was signed in. */
  user?: string;
  /** The user signed out. */
  asked?: boolean;
}

export type Access =
  { state: "unknown" } | { state: "granted"; me: Me } | ({ state: "refused" } & Ending);

type Message =
  | { type: "question" }
  | { type: "session"; session: Session }
  | { type: "end"; id: number; ending: Ending };

function storedSession(): Session | undefined {
  const stored = lastingStore.get<Session>(KEY) ?? tabStore.get<Session>(KEY);
  if (stored?.id && stored.id === lastingStore.get(ID_KEY)) return stored;
  tabStore.remove(KEY);
  lastingStore.remove(KEY);
  return undefined;
}

export const session = signal(storedSession());

/** Whether the server takes this visitor's calls. One that allows it needs no token. */
export const access = signal<Access>({ state: "unknown" });

const channel = new BroadcastChannel(KEY);
const tell = (message: Message) => channel.postMessage(message);

function adopt(next: Session): void {
  const isAnother = next.id !== session.peek()?.id;
  if (next.lasting) tabStore.remove(KEY);
  else tabStore.set(KEY, next);
  session.value = next;
  if (isAnother) access.value = { state: "unknown" };
}

function forget(ending: Ending): void {
  tabStore.remove(KEY);
  session.value = undefined;
  access.value = { state: "refused", ...ending };
}

function publish(next: Session): void {
  lastingStore.set(ID_KEY, next.id);
  if (next.lasting) lastingStore.set(KEY, next);
  else lastingStore.remove(KEY);
  adopt(next);
  tell({ type: "session", session: next });
}

/** Signs in every tab, in place of whoever was. */
export function startSession(tokens: Tokens): void {
  const id = Math.max(Date.now(), (lastingStore.get<number>(ID_KEY) ?? 0) + 1);
  publish({ ...tokens, id, refreshes: 0 });
}

export function renewSession({ id, refreshes }: Session, tokens: Tokens): void {
  publish({ ...tokens, id, refreshes: refreshes + 1 });
}

/** Signs out every tab that has this tab's session. The sign-in page shows `message`. */
export function endSession(message?: string, asked = false): void {
  const before = access.peek();
  // The first refusal ends it, and a late one must not replace its cause.
  if (before.state === "refused") return;
  const ending = { message, asked, user: before.state === "granted" ? before.me.user : undefined };
  const id = session.peek()?.id;
  if (id && id === lastingStore.get(ID_KEY)) {
    lastingStore.remove(KEY);
    lastingStore.remove(ID_KEY);
  }
  if (id) tell({ type: "end", id, ending });
  forget(ending);
}

channel.addEventListener("message", ({ data }: MessageEvent<Message>) => {
  const own = session.peek();
  if (data.type === "question" && own) tell({ type: "session", session: own });
  if (data.type === "end" && data.id === own?.id) forget(data.ending);
  if (data.type === "session") {
    const { id, refreshes } = data.session;
    if (!own || id > own.id || (id === own.id && refreshes > own.refreshes)) adopt(data.session);
  }
});

// A page that comes back from the browser's cache has heard none of the above.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

/** Asks the other tabs for their session. An answer that comes later signs in all the same. */
export async function joinOtherTabs(): Promise<void> {
  tell({ type: "question" });
  if (!session.peek() && lastingStore.get(ID_KEY)) {
    await new Promise((resolve) => setTimeout(resolve, ANSWER_WAIT_MS));
  }
}
