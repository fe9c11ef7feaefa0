// Who is signed in, and the tokens that the browser keeps for them.
import { signal } from "@preact/signals";
import type { Me, Provider } from "./types";

const KEY = "slipway.session";

export interface Session {
  token: string;
  /** Whether it outlives this tab, and is shared with the others. */
  lasting: boolean;
  /** Absent for a pasted token, and if the provider gave no refresh token. */
  refresh?: {
    provider: Provider;
    token: string;
    /** When to use it, in milliseconds by the browser's clock. */
    due: number;
  };
}

export type Access =
  { state: "unknown" } | { state: "granted"; me: Me } | { state: "refused"; cause?: Error };

export function storedSession(): Session | undefined {
  const text = sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
  return text ? JSON.parse(text) : undefined;
}

export const session = signal(storedSession());

/** Whether the server takes this visitor's calls. One that allows it needs no token. */
export const access = signal<Access>({ state: "unknown" });

export function keepSession(next: Session): void {
  (next.lasting ? localStorage : sessionStorage).setItem(KEY, JSON.stringify(next));
  session.value = next;
}

/** The sign-in page shows `cause`. */
export function signOut(cause?: Error): void {
  sessionStorage.removeItem(KEY);
  if (session.peek()?.lasting) localStorage.removeItem(KEY);
  session.value = undefined;
  access.value = { state: "refused", cause };
}

// Another tab has refreshed the shared session, or has signed out of it.
addEventListener("storage", () => {
  if (!session.peek()?.lasting) return;
  const stored = storedSession();
  if (stored) session.value = stored;
  else signOut();
});
