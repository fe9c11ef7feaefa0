// An experiment that is being written, and the calls that check and submit it.
import { ApiError, Code, call, path } from "../api/client";
import type { Experiment, Form, Spec, Verdict } from "../api/types";
import { sectionsOf, toYaml } from "../spec_text";

export interface Draft {
  form?: Form;
  /** A spec of the user's own, which takes the place of the form. */
  text?: string;
}

export interface Review extends Verdict {
  /** For a form: the YAML that it stands for. */
  text?: string;
}

export function randomHex(bytes: number): string {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}

/** The name of a clone. That of a clone's clone is no longer. */
export function freshName(name: string): string {
  return `${name.replace(/-copy-[0-9a-f]{4}$/, "")}-copy-${randomHex(2)}`;
}

/** The form that gives a spec, and the fields of the spec that it cannot hold. */
export async function match(source: { text: string } | { spec: Spec }, signal?: AbortSignal) {
  type Match = Form & { differences: string[] };
  const { differences, ...form } = await call<Match>("templates:match", { body: source, signal });
  return form.name ? { form, differences } : undefined;
}

function override(field: string, value: unknown): string {
  return `${field}=${JSON.stringify(value ?? null)}`;
}

function changes(prefix: string, before: object, after: object): string[] {
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...now.keys()])]
    .filter((key) => JSON.stringify(old.get(key)) !== JSON.stringify(now.get(key)))
    .map((key) => override(prefix + key, now.get(key)));
}

/** The request that clones `original` with the values of its own template's form, if this is it. */
function cloneByForm({ form, text }: Draft, original?: Experiment) {
  if (text !== undefined || !form || form.name !== original?.template?.name) return undefined;
  const pick = ({ namespace, tags, target }: Form | Spec["meta"]) => ({ namespace, tags, target });
  return {
    name: form.experimentName,
    params: form.params,
    overrides: changes("meta.", pick(original.spec.meta), pick(form)),
  };
}

/** A clone is made from the spec that comes back, so that must keep any credentials in the text. */
function check({ form, text }: Draft, signal?: AbortSignal): Promise<Review> {
  return text === undefined && form
    ? call(path`templates/${form.name}:preview`, { body: form, signal })
    : call("specs:validate", { body: { text, keepCredentials: true }, signal });
}

export async function review(
  draft: Draft,
  original: Experiment | undefined,
  signal: AbortSignal,
): Promise<Review> {
  const checked = await check(draft, signal);
  const clone = cloneByForm(draft, original);
  if (!original || !clone || !checked.spec) return checked;
  // The clone also keeps what the original set outside the form.
  const { spec } = await call<Experiment>(path`experiments/${original.id}:clone`, {
    body: { ...clone, validateOnly: true },
    signal,
  });
  const [marker] = checked.text?.split("\n", 1) ?? [];
  return { ...checked, spec, text: `${marker}\n${toYaml(spec)}` };
}

/**
 * A clone always goes through CloneExperiment, which keeps what no response shows: the original's
 * git credentials, and the directory and environment of a job from the command line.
 */
export async function submit(
  draft: Draft,
  original: Experiment | undefined,
  requestId: string,
): Promise<Experiment> {
  const post = (route: string, body: object) =>
    call<Experiment>(route, { body: { ...body, requestId } });
  const { form, text } = draft;
  if (!original) {
    return text === undefined && form
      ? post(path`templates/${form.name}:submit`, form)
      : post("experiments", { text });
  }
  const route = path`experiments/${original.id}:clone`;
  const clone = cloneByForm(draft, original);
  if (clone) return post(route, clone);
  const { spec, violations } = await check(draft);
  if (!spec) {
    const details = [{ fieldViolations: violations }];
    throw new ApiError({ code: Code.invalidArgument, message: "The spec is not valid.", details });
  }
  const overrides = changes("", sectionsOf(original.spec), sectionsOf(spec));
  return post(route, { name: spec.meta.name, overrides });
}
