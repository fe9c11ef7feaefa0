// Drafts that have not been submitted, kept in the browser for each user.
import { lastingStore } from "../storage";
import { withoutCredentials } from "./credentials";
import type { Draft } from "./draft";

const KEEP_MS = 30 * 24 * 3600 * 1000;

export interface Saved {
  /** The address of its page, such as "clone/x-1234". */
  page: string;
  draft: Draft;
  /** The same until the next edit, so that submitting again after a lost answer starts no second job. */
  requestId: string;
  time: string;
  lacksCredentials?: boolean;
}

function keyOf(user: string, page = ""): string {
  return `slipway.draft.${encodeURIComponent(user)}/${page}`;
}

export function saveDraft(user: string, saved: Saved): void {
  const text = withoutCredentials(saved.draft.text);
  const lacksCredentials = text !== saved.draft.text;
  const draft = { ...saved.draft, text };
  lastingStore.set(keyOf(user, saved.page), { ...saved, draft, lacksCredentials });
}

export function discardDraft(user: string, page: string): void {
  lastingStore.remove(keyOf(user, page));
}

/** The newest first. Old ones are discarded. */
export function savedDrafts(user: string): Saved[] {
  const all = lastingStore
    .keys()
    .filter((key) => key.startsWith(keyOf(user)))
    .flatMap((key) => lastingStore.get<Saved>(key) ?? []);
  const isFresh = ({ time }: Saved) => Date.now() - Date.parse(time) < KEEP_MS;
  for (const each of all) if (!isFresh(each)) discardDraft(user, each.page);
  return all.filter(isFresh).sort((a, b) => b.time.localeCompare(a.time));
}
