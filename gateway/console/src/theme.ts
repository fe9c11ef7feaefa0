import { signal } from "@preact/signals";

const KEY = "slipway.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export const theme = signal("");

function apply(): void {
  const chosen = localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = chosen;
  theme.value = chosen;
}
system.addEventListener("change", apply);
apply();

/** Switching back to the system's theme has the console follow the system again. */
export function switchTheme(): void {
  const dark = theme.value !== "dark";
  if (dark === system.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, dark ? "dark" : "light");
  apply();
}
