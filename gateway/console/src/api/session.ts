import { signal } from "@preact/signals";

const KEY = "slipway.token";

export const token = signal(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "");

/** Whether the server takes this visitor's calls. One that allows it needs no token. */
export const access = signal<"unknown" | "granted" | "refused">("unknown");

/** With `lasting`, the token outlives this tab. */
export function signIn(accepted: string, lasting: boolean): void {
  (lasting ? localStorage : sessionStorage).setItem(KEY, accepted);
  token.value = accepted;
  access.value = "granted";
}

export function signOut(): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
  token.value = "";
  access.value = "refused";
}
