// The first draft of each way into the editor, and the form for a text that has none.
import { allPages, call } from "../api/client";
import { newRequestId } from "../api/experiments";
import type { StoredExperiment, Template } from "../api/types";
import { type Draft, newDraft, parameterValue, plainDraft } from "./draft";
import { extrasOf } from "./extras";
import { fits, formOf, ownPath } from "./form";
import { listTargets, loadForm, review } from "./review";
import { toYaml } from "./spec_text";
import { valuesOf } from "./yaml_text";

export function listTemplates(signal?: AbortSignal): Promise<Template[]> {
  return allPages(
    (pageToken) => call("GET /v1/templates", { pageToken }, { signal }),
    (page) => page.templates,
  );
}

export async function draftOfTemplate(name: string, signal: AbortSignal): Promise<Draft> {
  return newDraft(await loadForm(name, await listTargets(signal), "", signal));
}

/** The same text, with the template that gives it, or else the built-in one that shows most of it. */
export async function withNearestTemplate(text: string, signal?: AbortSignal) {
  const values = valuesOf(text);
  const [templates, match] = await Promise.all([
    listTemplates(signal),
    call("POST /v1/templates:match", { text }, { signal }),
  ]);
  const fitting = templates.filter((each) => fits(each, values));
  const draft = plainDraft(text);
  const [nearest] = fitting
    .filter(({ builtIn }) => builtIn)
    .map((template) => ({ template, extras: extrasOf(draft, formOf(template)).length }))
    .sort((a, b) => a.extras - b.extras);
  const template = fitting.find(({ name }) => name === match.name) ?? nearest?.template;
  if (!template) return undefined;
  return { ...draft, template: template.name, params: innerValues(template, match.params) };
}

/** Of `params`, those that the text has no field for. */
function innerValues(template: Template, params: Record<string, string>) {
  const form = formOf(template);
  const inner = template.parameters.filter((each) => !ownPath(form, each) && each.name in params);
  return Object.fromEntries(inner.map(({ name }) => [name, params[name] ?? ""]));
}

/** The name of a clone. That of a clone's clone is no longer. */
function freshName(name: string): string {
  return `${name.replace(/-copy-[0-9a-f]{4}$/, "")}-copy-${newRequestId().slice(0, 4)}`;
}

/** The spec that ran, under a fresh name. It gets a form only if that takes it as it is. */
export async function draftOfClone(
  original: StoredExperiment,
  signal: AbortSignal,
): Promise<Draft> {
  const { meta } = original.spec;
  const labels = Object.entries(meta.labels).filter(([key]) => !key.startsWith("slipway.io/"));
  const name = freshName(meta.name);
  const text = toYaml({
    ...original.spec,
    meta: { ...meta, name, labels: Object.fromEntries(labels) },
  });
  const ownTemplate = original.template && {
    ...plainDraft(text),
    template: original.template.name,
    params: original.template.params,
  };
  for (const candidate of [async () => ownTemplate, () => withNearestTemplate(text, signal)]) {
    const draft = await candidate();
    if (!draft) continue;
    const { form, violations } = await review(draft, signal);
    const isComplete = form?.template.parameters.every(
      (each) => each.type !== "command" || !each.required || parameterValue(draft, form, each),
    );
    if (
      form &&
      (isComplete || draft === ownTemplate) &&
      !violations.some((each) => each.parameter)
    ) {
      return { ...draft, params: innerValues(form.template, draft.params) };
    }
  }
  return plainDraft(text);
}
