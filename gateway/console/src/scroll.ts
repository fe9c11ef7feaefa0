// Back and Forward return to where the reader was, once the page's data has made it long enough.

const PATIENCE_MS = 5000;
const positions = new Map<number, number>();

history.scrollRestoration = "manual";

/** The id of the present entry of the history. */
function entryId(): number {
  if (!history.state?.id) history.replaceState({ id: Math.random() }, "");
  return history.state.id;
}

let shownEntry = entryId();
let restoring: AbortController | undefined;

addEventListener(
  "scroll",
  () => {
    if (!restoring && entryId() === shownEntry) positions.set(shownEntry, scrollY);
  },
  { passive: true },
);

/** Call it once a new address has been drawn. A new entry starts at the top if `isNewPage`. */
export function restoreScroll(isNewPage: boolean): void {
  if (entryId() === shownEntry) return;
  restoring?.abort();
  shownEntry = entryId();
  const top = positions.get(shownEntry);
  if (!top) {
    if (isNewPage) scrollTo(0, 0);
    return;
  }
  const own = new AbortController();
  restoring = own;
  const observer = new ResizeObserver(() => {
    scrollTo(0, top);
    if (Math.abs(scrollY - top) < 1) own.abort();
  });
  own.signal.addEventListener("abort", () => {
    observer.disconnect();
    restoring = undefined;
  });
  observer.observe(document.body);
  setTimeout(() => own.abort(), PATIENCE_MS);
  for (const type of ["wheel", "keydown", "pointerdown"]) {
    addEventListener(type, () => own.abort(), { signal: own.signal });
  }
}
