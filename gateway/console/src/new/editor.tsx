import { useRef, useState } from "preact/hooks";
import { ApiError, call, path } from "../api/client";
import { pause, useLoad } from "../api/live";
import type { Experiment, Form, Spec, Target, Template } from "../api/types";
import { go, link } from "../router";
import { useAction } from "../ui/actions";
import { Failure, Findings, Missing, Notice, Title } from "../ui/states";
import { rolesOf } from "../words";
import { type Draft, match, randomHex, review, submit } from "./draft";
import { SpecInput } from "./spec_input";
import { TemplateForm } from "./template_form";

const TYPING_PAUSE_MS = 200;

function useTemplate(form?: Form) {
  return useLoad(
    async (signal) => {
      if (!form) return undefined;
      const query = { target: form.target };
      const [template, { targets }] = await Promise.all([
        call<Template>(path`templates/${form.name}`, { query, signal }),
        call<{ targets: Target[] }>("targets", { signal }),
      ]);
      return { template, targets };
    },
    [form?.name, form?.target],
  );
}

function Summary({ spec }: { spec?: Spec | null }) {
  if (!spec) return <p class="muted">This shows once the job is complete and valid.</p>;
  return (
    <ul id="summary" class="summary">
      {rolesOf(spec).map(({ role, replicas, resources }) => (
        <li key={role}>
          <strong>
            {replicas} × {role}
          </strong>
          <span class="help">{resources.replaceAll(",", ", ") || "No resources reserved"}</span>
        </li>
      ))}
    </ul>
  );
}

/** One draft, seen as a form or as YAML. With `original`, it is submitted as a clone of that. */
export function Editor({ initial, original }: { initial: Draft; original?: Experiment }) {
  const [draft, setDraft] = useState(initial);
  const [asYaml, setAsYaml] = useState(!initial.form);
  const [attempted, setAttempted] = useState(false);
  /** Why the spec did not go into a form, and the nearest form if there is one. */
  const [misfit, setMisfit] = useState<{ form?: Form; differences?: string[] }>();
  // One for each draft, so that submitting again after a lost answer starts no second job.
  const [requestId, setRequestId] = useState(() => randomHex(16));
  const newest = useRef(draft);
  const submission = useAction();
  const conversion = useAction();
  const { value: context, error: templateError } = useTemplate(draft.form);
  const { value: reviewed, error: reviewError } = useLoad(
    async (signal) => {
      await pause(TYPING_PAUSE_MS);
      if (draft.text?.trim() === "") return undefined;
      return { ...(await review(draft, original, signal)), draft };
    },
    [draft],
  );

  const edit = (next: Draft) => {
    newest.current = next;
    setDraft(next);
    setRequestId(randomHex(16));
    setMisfit(undefined);
    submission.clear();
  };
  const showForm = (form: Form) => {
    edit({ form });
    setAsYaml(false);
  };
  /** Unless `asked`, a spec that fits no form stays as it is with no remark. */
  const convert = (text: string, asked: boolean) =>
    conversion.run(async () => {
      const found = await match({ text });
      if (newest.current.text !== text) return;
      if (found && !found.differences.length) showForm(found.form);
      else if (found || asked) setMisfit(found ?? {});
    });
  const send = (event: Event) => {
    event.preventDefault();
    setAttempted(true);
    submission.run(async () => {
      const { id } = await submit(draft, original, requestId);
      go(link(`experiments/${id}`));
    });
  };

  const refused = submission.error instanceof ApiError ? submission.error.violations : [];
  const violations = reviewed?.violations.length ? reviewed.violations : refused;
  const warnings = reviewed?.warnings ?? [];
  const template = draft.form && context?.template.name === draft.form.name && context.template;
  const kind = template && draft.text === undefined ? template : undefined;
  return (
    <>
      <div class="heading">
        <div>
          <Title
            text={original ? `Clone ${original.spec.meta.name}` : kind?.title || "New experiment"}
          />
          <p class="muted">{kind ? kind.description : "From a spec in YAML or JSON."}</p>
        </div>
        <div class="switch">
          <button
            type="button"
            aria-pressed={!asYaml}
            onClick={() =>
              draft.text === undefined ? setAsYaml(false) : convert(draft.text, true)
            }
          >
            Form
          </button>
          <button type="button" aria-pressed={asYaml} onClick={() => setAsYaml(true)}>
            Advanced: YAML
          </button>
        </div>
      </div>
      <form class="editor" noValidate onSubmit={send}>
        <div class="stack">
          <Failure error={conversion.error} />
          {misfit && (
            <Notice tone="wary">
              <p>
                {misfit.form
                  ? `The form cannot hold ${misfit.differences?.join(", ")}.`
                  : "No job type's form gives this spec."}{" "}
                You can submit it as it is.
              </p>
              {misfit.form && (
                <button type="button" onClick={() => misfit.form && showForm(misfit.form)}>
                  Drop that and fill the form
                </button>
              )}
            </Notice>
          )}
          {asYaml && (
            <>
              <SpecInput
                text={draft.text ?? (reviewed?.draft === draft ? reviewed.text : undefined)}
                onEdit={(text, whole) => {
                  edit({ ...draft, text });
                  if (whole) convert(text, false);
                }}
              />
              <Findings tone="bad" findings={violations} />
              <Findings tone="wary" findings={warnings} />
            </>
          )}
          {!asYaml && !template && <Missing error={templateError} />}
          {!asYaml && template && draft.form && (
            <TemplateForm
              template={template}
              targets={context.targets}
              form={draft.form}
              violations={violations}
              warnings={warnings}
              attempted={attempted}
              onEdit={(form) => edit({ form })}
            />
          )}
        </div>
        <aside class="card padded stack">
          <h2>What will run</h2>
          <Summary spec={reviewed?.spec} />
          {refused.length ? (
            <Notice tone="bad">Not submitted. Mend what is marked, and try again.</Notice>
          ) : (
            <Failure error={submission.error ?? reviewError} />
          )}
          <button type="submit" class="primary" disabled={submission.busy}>
            {submission.busy ? "Submitting…" : "Submit"}
          </button>
        </aside>
      </form>
    </>
  );
}
