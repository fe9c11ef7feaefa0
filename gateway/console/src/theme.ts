import { signal } from "@preact/signals";
import { lastingStore } from "./storage";

const KEY = "slipway.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export const theme = signal("");

function apply(): void {
  const chosen = lastingStore.get<string>(KEY) ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = chosen;
  theme.value = chosen;
}
system.addEventListener("change", apply);
apply();

/** Switching back to the system's theme has the console follow the system again. */
export function switchTheme(): void {
  const dark = theme.value !== "dark";
  if (dark === system.matches) lastingStore.remove(KEY);
  else lastingStore.set(KEY, dark ? "dark" : "light");
  apply();
}
