import { call } from "../api/client";
import { override } from "../api/experiments";
import type { Spec, StoredExperiment } from "../api/types";
import type { Review } from "./review";
import { sectionsOf } from "./spec_text";

/** These replace every section, so whatever they are applied to becomes exactly `spec`. */
function overridesFor(spec: Spec): string[] {
  const sections = sectionsOf(spec);
  return Object.keys(spec).map((name) => override(name, sections[name]));
}

/**
 * Submits a valid draft, and gives the address of its page. Each route ends in the same spec. A
 * template's also records the form's values, and a clone's keeps what no response shows: the
 * original's git credentials, and the directory and environment of a job from the command line.
 */
export async function submit(
  { draft, form, params }: Review,
  spec: Spec,
  original: StoredExperiment | undefined,
  requestId: string,
): Promise<string> {
  if (spec.sweep) {
    return `sweeps/${(await call("POST /v1/sweeps", { text: draft.text, requestId })).id}`;
  }
  const shared = { overrides: overridesFor(spec), requestId };
  const create = () => {
    if (original) {
      const { name, revision } = original.template ?? {};
      const isSameForm =
        form?.template.name === name &&
        form?.template.revision === revision &&
        form?.target?.name === original.target;
      return call("POST /v1/experiments/{id}:clone", {
        ...shared,
        id: original.id,
        name: spec.meta.name,
        params: isSameForm ? params : undefined,
      });
    }
    return form && params
      ? call("POST /v1/templates/{name}:submit", {
          ...shared,
          name: form.template.name,
          target: form.target?.name,
          params,
        })
      : call("POST /v1/experiments", { text: draft.text, requestId });
  };
  return `experiments/${(await create()).id}`;
}
