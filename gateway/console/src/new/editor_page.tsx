// The ways into the editor.
import { useState } from "preact/hooks";
import { Code, ignoring } from "../api/errors";
import { getExperiment, newRequestId } from "../api/experiments";
import { useLoad } from "../api/live";
import { plainDraft } from "../draft/draft";
import { review } from "../draft/review";
import { discardDraft, savedDrafts } from "../draft/saved";
import { draftOfClone, draftOfTemplate } from "../draft/start";
import { me } from "../session/roles";
import { MissingPage } from "../ui/states";
import { Editor, type Opening } from "./editor";

/** With neither, the editor starts from an empty spec. */
interface Source {
  template?: string;
  /** The id of the experiment to clone. */
  original?: string;
}

async function open(page: string, source: Source, signal: AbortSignal): Promise<Opening> {
  const saved = savedDrafts(me().user).find((each) => each.page === page);
  // A saved draft outlasts its original.
  const original = source.original
    ? await getExperiment(source.original, signal).catch(
        ignoring(...(saved ? [Code.notFound] : [])),
      )
    : undefined;
  const start = async () => {
    if (original) return draftOfClone(original, signal);
    return source.template ? draftOfTemplate(source.template, signal) : plainDraft("");
  };
  const first = await review(saved?.draft ?? (await start()), signal);
  return { page, original, saved, first, requestId: saved?.requestId ?? newRequestId() };
}

export function EditorPage({ source }: { source: Source }) {
  const { template, original } = source;
  const page = original ? `clone/${original}` : template ? `new/${template}` : "spec";
  const [restarts, setRestarts] = useState(0);
  const { value, error } = useLoad((signal) => open(page, source, signal), [page, restarts]);
  if (!value) return <MissingPage subject={original ? "experiment" : "job type"} error={error} />;
  const discard = () => {
    discardDraft(me().user, page);
    setRestarts(restarts + 1);
  };
  return <Editor key={value.requestId} opening={value} onDiscard={discard} />;
}
