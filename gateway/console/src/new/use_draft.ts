import { useRef, useState } from "preact/hooks";
import { newRequestId } from "../api/experiments";
import { pause, useLoad } from "../api/live";
import type { Draft } from "../draft/draft";
import { type Review, review } from "../draft/review";
import { saveDraft } from "../draft/saved";
import { me } from "../session/roles";

const TYPING_PAUSE_MS = 200;

/** A draft that is saved at each edit, with the latest review, which may be of an earlier draft. */
export function useDraft(page: string, first: Review, firstRequestId: string) {
  const [user] = useState(me().user);
  const [, redraw] = useState(0);
  // Not state, since a field's last edit can come in the same event as the click on Submit.
  const now = useRef({ draft: first.draft, requestId: firstRequestId, reviewed: first }).current;
  const update = (changes: Partial<typeof now>) => {
    Object.assign(now, changes);
    redraw((count) => count + 1);
  };
  const edit = (draft: Draft) => {
    update({ draft, requestId: newRequestId() });
    saveDraft(user, { page, draft, requestId: now.requestId, time: new Date().toISOString() });
  };
  /** Reviews the draft as it is now. Gives undefined if it was edited meanwhile. */
  const check = async (signal?: AbortSignal) => {
    const { draft, requestId } = now;
    const reviewed = await review(draft, signal);
    if (now.requestId !== requestId) return undefined;
    update({ draft: reviewed.draft, reviewed });
    return reviewed;
  };
  const { error } = useLoad(
    async (signal) => {
      if (now.reviewed.draft === now.draft) return;
      await pause(TYPING_PAUSE_MS);
      if (!signal.aborted) await check(signal);
    },
    [now.draft],
  );
  return { now, user, error, edit, check, update };
}
