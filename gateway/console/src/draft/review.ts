// The server's verdict on a draft.
import { call } from "../api/client";
import { Code, ignoring } from "../api/errors";
import type { Spec, Target, Violation } from "../api/types";
import { defaultNamespace, hasRole, namespacesWith } from "../session/roles";
import { type Draft, overriddenBlanks, parameterValues, withCommands } from "./draft";
import { type Blank, type Form, fits, formOf, ownPath, pathsOf } from "./form";
import { fold, lineOf, pathName, textAt, type Value, valuesOf } from "./yaml_text";

export interface Review {
  /** The draft that this is about, with its commands filled in. */
  draft: Draft;
  targets: Target[];
  /** Unless the draft has no template, or is no longer of its kind. */
  form?: Form;
  overridden: Blank[];
  /** The form's values, if the template takes them as they are. */
  params?: Record<string, string>;
  /** What will run, unless there are violations. */
  spec?: Spec;
  violations: Violation[];
  warnings: Violation[];
}

export async function listTargets(signal?: AbortSignal): Promise<Target[]> {
  return (await call("GET /v1/targets", {}, { signal })).targets;
}

/** With no target of that name, it is for the template's own, or else the first. */
export async function loadForm(
  name: string,
  targets: Target[],
  wanted: string,
  signal?: AbortSignal,
) {
  const named = (each: string) => targets.find((target) => target.name === each);
  const fields = { name, target: named(wanted)?.name };
  const template = await call("GET /v1/templates/{name}", fields, { signal });
  const own = named(textAt(template.spec as Value, ["meta", "target"]));
  return formOf(template, named(wanted) ?? own ?? targets[0]);
}

/** The form for the target that the text would run on. */
export async function formFor(name: string, text: string, targets: Target[], signal?: AbortSignal) {
  const values = valuesOf(text);
  const named = targets.find((each) => each.name === textAt(values, ["meta", "target"]));
  const form = await loadForm(name, targets, (named ?? targets[0])?.name ?? "", signal).catch(
    ignoring(Code.notFound),
  );
  return form && fits(form.template, values) ? form : undefined;
}

/** `violation` with the line of its field, and with the parameter whose field that is. */
export function located(violation: Violation, text: string, form?: Form): Violation {
  const name = violation.parameter || violation.field.match(/^params\.(.*)/)?.[1];
  const isAbout = (path: string) => `${fold(violation.field)}.`.startsWith(`${fold(path)}.`);
  const parameter = form?.template.parameters.find((each) =>
    name ? each.name === name : pathsOf(form, each).map(pathName).some(isAbout),
  );
  const [path] = form && parameter && name ? pathsOf(form, parameter) : [];
  const field = path ? pathName(path) : violation.field;
  const line = violation.line || (field ? lineOf(text, field) : 0);
  // A value within a longer text is known by its parameter's name.
  const isWithin = form && parameter && name && !ownPath(form, parameter);
  return { ...violation, parameter: parameter?.name, field: isWithin ? name : field, line };
}

function namespaceViolations(spec: Spec | undefined): Violation[] {
  if (!spec || hasRole("submitter", spec.meta.namespace)) return [];
  const allowed = namespacesWith("submitter").join(", ");
  const description = `you may not submit to "${spec.meta.namespace}"; choose one of: ${allowed}`;
  return [{ field: "meta.namespace", description }];
}

/** Checks the template's own rules, such as a range, and fills in the draft's commands. */
async function preview(draft: Draft, form: Form, namespace: string, signal?: AbortSignal) {
  const params = parameterValues(draft, form);
  const { text, violations } = await call(
    "POST /v1/templates/{name}:preview",
    { name: form.template.name, target: form.target?.name, namespace, params },
    { signal },
  );
  const filled = withCommands(draft, form, text);
  const overridden = overriddenBlanks(filled, form, text);
  const isInUse = (name: string) =>
    form.template.parameters
      .filter((each) => each.name === name)
      .flatMap((each) => pathsOf(form, each))
      .some((path) => overridden.every((blank) => blank.path !== path));
  // The rest is about the spec that the template would give, and the text may differ from that.
  const own = violations.filter(
    ({ field, parameter }) =>
      (field.startsWith("params.") || field === "environment.name") && isInUse(parameter),
  );
  return { filled, overridden, violations: own, params: violations.length ? undefined : params };
}

export async function review(unfilled: Draft, signal?: AbortSignal): Promise<Review> {
  const targets = await listTargets(signal);
  const { template } = unfilled;
  const form = template ? await formFor(template, unfilled.text, targets, signal) : undefined;
  const [allowed = ""] = namespacesWith("submitter");
  const previewed = form && (await preview(unfilled, form, allowed, signal));
  const draft = previewed?.filled ?? { ...unfilled, unfilled: [] };
  const { overridden = [], params } = previewed ?? {};
  if (!draft.text.trim()) return { draft, targets, overridden, violations: [], warnings: [] };

  const verdict = await call(
    "POST /v1/specs:validate",
    // What is submitted is made from the spec that comes back, so that must have any credentials.
    { text: draft.text, keepCredentials: true, defaultNamespace: defaultNamespace() },
    { signal },
  );
  const spec = (verdict.spec ?? undefined) as Spec | undefined;
  const locate = (each: Violation) => located(each, draft.text, form);
  const isCommand = ({ field }: Violation) => /\.(cmd|command)$/.test(field);
  const lacks = ({ description }: Violation) => description === "is required";
  // A valid spec has its commands, if not where the template puts them.
  const ofForm = (previewed?.violations ?? [])
    .map(locate)
    .filter((each) => !(spec && isCommand(each) && lacks(each)));
  const isRepeated = (each: Violation) =>
    ofForm.some(
      (other) => other.parameter === each.parameter || (isCommand(other) && isCommand(each)),
    );
  const ofSpec = [...verdict.violations, ...namespaceViolations(spec)].map(locate);
  const violations = [...ofForm, ...ofSpec.filter((each) => !isRepeated(each))];
  const warnings = verdict.warnings.map(locate);
  return {
    draft,
    targets,
    form,
    overridden,
    params,
    spec: violations.length ? undefined : spec,
    violations,
    warnings,
  };
}
