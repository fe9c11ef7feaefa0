import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../api/errors";
import type { StoredExperiment, Violation } from "../api/types";
import { type Draft, withTarget } from "../draft/draft";
import { loadForm, located, type Review } from "../draft/review";
import { discardDraft, type Saved } from "../draft/saved";
import { withNearestTemplate } from "../draft/start";
import { submit } from "../draft/submit";
import { valuesOf } from "../draft/yaml_text";
import type { YamlEditorHandle } from "../editor/yaml_editor";
import { go, link } from "../router";
import { useAction } from "../ui/actions";
import { Failure, Notice, Title } from "../ui/states";
import { Moment } from "../ui/time";
import { SpecInput } from "./spec_input";
import { Summary } from "./summary";
import { TemplateForm } from "./template_form";
import { useDraft } from "./use_draft";

/** What the editor starts with. */
export interface Opening {
  page: string;
  /** The draft is submitted as a clone of this. */
  original?: StoredExperiment;
  /** Set if the draft is one that was left earlier. */
  saved?: Saved;
  first: Review;
  requestId: string;
}

function whyNoForm(text: string): string {
  const values = valuesOf(text);
  if (!values) return "The form can show only one well-formed spec. Fix the marked line first.";
  if (values.apiVersion) return "The form cannot show a manifest. Convert it to a spec first.";
  return "No job type has this framework and these roles. You can submit the spec as it is.";
}

function RestoredNotice({ saved, onDiscard }: { saved: Saved; onDiscard: () => void }) {
  return (
    <Notice tone="busy">
      <div class="heading">
        <p>
          This draft has not been submitted. You last changed it <Moment time={saved.time} />.
          {saved.lacksCredentials && " Its credentials were not kept, so enter them again."}
        </p>
        <button type="button" onClick={onDiscard}>
          Discard it
        </button>
      </div>
    </Notice>
  );
}

/** One draft, seen as a form or as YAML. */
export function Editor({ opening, onDiscard }: { opening: Opening; onDiscard: () => void }) {
  const { page, original, saved, first } = opening;
  const { now, user, error, check, update, ...store } = useDraft(page, first, opening.requestId);
  const [wantsYaml, setWantsYaml] = useState(!first.form);
  const [refusals, setRefusals] = useState(0);
  /** What only the submit found, such as the backend's own objections. */
  const [refused, setRefused] = useState<Violation[]>();
  const submission = useAction();
  const conversion = useAction();
  const element = useRef<HTMLFormElement>(null);
  const yamlEditor = useRef<YamlEditorHandle>(null);
  const { draft, reviewed } = now;
  const form = wantsYaml ? undefined : reviewed.form;
  const violations = refused?.length ? refused : reviewed.violations;

  const edit = (change: (draft: Draft) => Draft) => {
    store.edit(change(now.draft));
    setRefused(undefined);
    submission.clear();
    conversion.clear();
  };
  const showYaml = async () => {
    if (now.draft.unfilled.length) await check();
    setWantsYaml(true);
  };
  const showForm = async () => {
    let checked = await check();
    if (checked && !checked.form) {
      const { text } = checked.draft;
      const nearest = valuesOf(text) && (await withNearestTemplate(text));
      if (!nearest) throw new Error(whyNoForm(text));
      if (now.draft.text === text) store.edit(nearest);
      checked = await check();
    }
    if (checked?.form) setWantsYaml(false);
  };
  const moveTo = async (target: string) => {
    const from = now.reviewed.form;
    if (!from) return;
    const to = await loadForm(from.template.name, reviewed.targets, target);
    edit((each) => withTarget(each, from, to));
    update({ reviewed: { ...now.reviewed, form: to, overridden: [] } });
  };
  const refuse = (found: Violation[]) => {
    setRefused(found);
    setRefusals((count) => count + 1);
  };
  const send = async () => {
    const checked = await check();
    if (!checked) throw new Error("The draft changed while it was checked. Submit it again.");
    if (!checked.draft.text.trim()) throw new Error("Write or paste a spec first.");
    if (!checked.spec) return refuse([]);
    try {
      const address = await submit(checked, checked.spec, original, now.requestId);
      discardDraft(user, page);
      go(link(address));
    } catch (error) {
      if (!(error instanceof ApiError && error.violations.length)) throw error;
      refuse(error.violations.map((each) => located(each, checked.draft.text, checked.form)));
    }
  };
  // After a refusal, the keyboard and the view go to the first error.
  useEffect(() => {
    if (!refusals) return;
    yamlEditor.current?.goToLine(violations[0]?.line ?? 1);
    const marked = element.current?.querySelector<HTMLElement>("[aria-invalid=true], #elsewhere");
    marked?.focus({ preventScroll: true });
    marked?.scrollIntoView({ block: "center" });
  }, [refusals]);

  // The heading stays while a half-typed line makes the text unreadable.
  const lastTemplate = useRef(first.form?.template);
  if (valuesOf(reviewed.draft.text)) lastTemplate.current = reviewed.form?.template;
  const template = lastTemplate.current;
  const kind = template ? template.title || template.name : "New experiment";
  return (
    <>
      <div class="heading">
        <div>
          <Title text={original ? `Clone ${original.spec.meta.name}` : kind} />
          <p class="muted">
            {template?.description ?? "From a spec in YAML or JSON, or a Kubeflow manifest."}
          </p>
        </div>
        <div class="switch">
          <button
            type="button"
            aria-pressed={Boolean(form)}
            onClick={() => conversion.run(showForm)}
          >
            Form
          </button>
          <button type="button" aria-pressed={!form} onClick={() => conversion.run(showYaml)}>
            Advanced: YAML
          </button>
        </div>
      </div>
      {saved && <RestoredNotice saved={saved} onDiscard={onDiscard} />}
      <form
        ref={element}
        class="editor"
        noValidate
        aria-busy={reviewed.draft !== draft}
        onSubmit={(event) => {
          event.preventDefault();
          submission.run(send);
        }}
      >
        <div class="stack">
          <Failure error={conversion.error} />
          {form ? (
            <TemplateForm
              draft={draft}
              form={form}
              reviewed={reviewed}
              violations={violations}
              attempted={refusals > 0}
              onEdit={edit}
              onTarget={(target) => conversion.run(() => moveTo(target))}
            />
          ) : (
            <SpecInput
              draft={draft}
              reviewed={reviewed}
              violations={violations}
              handle={yamlEditor}
              onEdit={(change) => {
                setWantsYaml(true);
                edit(change);
              }}
            />
          )}
        </div>
        <aside class="card padded stack">
          <h2>What will run</h2>
          <Summary reviewed={reviewed} original={original} />
          {refused && <Notice tone="bad">Not submitted. Fix what is marked, and try again.</Notice>}
          <Failure error={submission.error ?? error} />
          <button type="submit" class="primary" disabled={submission.busy}>
            {submission.busy ? "Submitting…" : reviewed.spec?.sweep ? "Start the sweep" : "Submit"}
          </button>
        </aside>
      </form>
    </>
  );
}
