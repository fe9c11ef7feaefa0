// A job that is being written. Its text is what is submitted, and the form only reads and changes
// that text, so the two cannot disagree.
import type { Parameter } from "../api/types";
import { sameResources, splitResources } from "../resources";
import { type Blank, type Form, ownPath, parametersOf, resolved, resourceOf } from "./form";
import {
  type Change,
  changed,
  isRecord,
  isUserMap,
  leavesOf,
  type Path,
  pathName,
  textAt,
  type Value,
  valueAt,
  valuesOf,
} from "./yaml_text";

export interface Draft {
  /** The spec, in YAML or JSON. */
  text: string;
  /** The template whose form shows it, if any. */
  template?: string;
  /**
   * Values with no field of their own in the text: those within a longer text such as a command,
   * and the directories while the target has no storage.
   */
  params: Record<string, string>;
  /** The commands that do not have the latest `params` yet. See `withCommands`. */
  unfilled: string[];
}

/** Submarine's spellings of a task's resources. */
const RESOURCE_FIELDS = ["cpu", "memory", "gpu"];

export function plainDraft(text: string): Draft {
  return { text, params: {}, unfilled: [] };
}

export function withChanges(draft: Draft, changes: Change[]): Draft {
  return { ...draft, text: changed(draft.text, changes) };
}

function roleOf(path: Path): Path | undefined {
  return path[0] === "spec" && path.length > 2 ? path.slice(0, 2) : undefined;
}

function lacksRole(values: Value | undefined, path: Path): boolean {
  const role = roleOf(path);
  return role !== undefined && (valueAt(values, role) ?? null) === null;
}

/** A task's resources as one text, in whichever of its forms they are written. */
export function resourcesAt(values: Value | undefined, role: Path): string {
  const given =
    valueAt(values, [...role, "resources"]) ?? valueAt(values, [...role, "resourceMap"]);
  if (typeof given === "string") return given;
  const own = RESOURCE_FIELDS.map((name) => [name, valueAt(values, [...role, name])]);
  return [...(isRecord(given) ? Object.entries(given) : []), ...own]
    .filter(([, quantity]) => quantity)
    .map((pair) => pair.join("="))
    .join(",");
}

function resourceChanges(role: Path, text: string): Change[] {
  return [
    [[...role, "resources"], text || undefined],
    ...["resourceMap", ...RESOURCE_FIELDS].map((name): Change => [[...role, name], undefined]),
  ];
}

function isResources(path: Path): boolean {
  return path.length === 3 && path[0] === "spec" && path[2] === "resources";
}

function keptValue({ params }: Draft, form: Form, parameter: Parameter): string {
  const kept = Object.hasOwn(params, parameter.name) ? params[parameter.name] : undefined;
  return resolved(form, parameter, kept ?? parameter.default);
}

/** What the parameter's field in the form shows. */
export function parameterValue(draft: Draft, form: Form, parameter: Parameter): string {
  const values = valuesOf(draft.text);
  const part = resourceOf(parameter);
  if (part) {
    return (
      new Map(splitResources(resourcesAt(values, ["spec", part.role]))).get(part.resource) ?? ""
    );
  }
  const path = ownPath(form, parameter);
  if (!path) return keptValue(draft, form, parameter);
  if (lacksRole(values, path)) {
    return path[2] === "replicas" ? "0" : resolved(form, parameter, parameter.default);
  }
  return isResources(path) ? resourcesAt(values, path.slice(0, 2)) : textAt(values, path);
}

export function parameterValues(draft: Draft, form: Form): Record<string, string> {
  return Object.fromEntries(
    form.template.parameters.map((each) => [each.name, parameterValue(draft, form, each)]),
  );
}

function emptyMeansDefault({ type }: Parameter): boolean {
  return type === "integer" || type === "number" || type === "choice";
}

/** The text of a blank that no shell reads. */
function joined({ pieces }: Blank, values: Record<string, string>): string {
  return pieces
    .map((piece) => {
      if ("text" in piece) return piece.text;
      const value = values[piece.parameter.name] ?? "";
      return emptyMeansDefault(piece.parameter) ? value.trim() || piece.parameter.default : value;
    })
    .join("");
}

/** Writes `values` into these blanks. */
function withBlanks(draft: Draft, blanks: Blank[], values: Record<string, string>): Draft {
  const unfilled = new Set(draft.unfilled);
  const changes = blanks.flatMap((blank): Change[] => {
    const { path, whole, isShell } = blank;
    if (!whole && isShell) {
      unfilled.add(pathName(path));
      return [];
    }
    const text = whole ? (values[whole.name] ?? "") : joined(blank, values);
    if (isResources(path)) return resourceChanges(path.slice(0, 2), text);
    // An empty variable is a value, where any other empty field is not set.
    const keepsEmpty = isUserMap(path.at(-2)) && !(whole && emptyMeansDefault(whole));
    return [[path, text || (keepsEmpty ? "" : undefined)]];
  });
  return { ...withChanges(draft, changes), unfilled: [...unfilled] };
}

/** Writes the part of the template at `root`, with the values that the draft keeps or the defaults. */
function withTemplatePart(draft: Draft, form: Form, root: Path): Draft {
  const blanks = form.blanks.filter(({ path }) => root.every((key, at) => path[at] === key));
  const constants = leavesOf(valueAt(form.template.spec as Value, root), root).flatMap(
    ([path, value]): Change[] => {
      if (value === null || value === undefined) return [];
      const isBlank = blanks.some((blank) => pathName(blank.path) === pathName(path));
      // A blank in a list holds its place there.
      if (isBlank) return typeof path.at(-1) === "number" ? [[path, ""]] : [];
      return [[path, typeof value === "object" ? (value as Value) : String(value)]];
    },
  );
  const values = Object.fromEntries(
    form.template.parameters.map((each) => [each.name, keptValue(draft, form, each)]),
  );
  // A role is there even if all of its fields are empty.
  const roles = blanks.flatMap(({ path }): Change[] => {
    const role = roleOf(path);
    return role ? [[role, {}]] : [];
  });
  return withBlanks(withChanges(draft, [...roles, ...constants]), blanks, values);
}

/** The template with its defaults. A built-in one's role with a count of 0 is left out. */
export function newDraft(form: Form): Draft {
  const { name, builtIn, spec } = form.template;
  const start = { ...plainDraft(changed("", [[["meta", "name"], name]])), template: name };
  const draft = withTemplatePart(start, form, []);
  const values = valuesOf(draft.text);
  const roles = Object.keys(valueAt(spec as Value, ["spec"]) ?? {});
  const unused = roles.filter(
    (role) => builtIn && textAt(values, ["spec", role, "replicas"]) === "0",
  );
  return withChanges(
    draft,
    unused.map((role) => [["spec", role], undefined]),
  );
}

/** The draft after the user has set one field of the form. It leaves the `overridden` alone. */
export function withParameter(
  draft: Draft,
  form: Form,
  parameter: Parameter,
  value: string,
  overridden: Blank[] = [],
): Draft {
  const part = resourceOf(parameter);
  if (part) {
    const role = ["spec", part.role];
    const quantities = new Map(splitResources(resourcesAt(valuesOf(draft.text), role)));
    quantities.set(part.resource, value);
    const items = [...quantities].filter(([, each]) => each).map((pair) => pair.join("="));
    return withChanges(draft, resourceChanges(role, items.join(",")));
  }
  const path = ownPath(form, parameter);
  let next = path ? draft : { ...draft, params: { ...draft.params, [parameter.name]: value } };
  const role = path && roleOf(path);
  if (role && lacksRole(valuesOf(draft.text), path)) {
    next = withChanges(withTemplatePart(next, form, role), [[[...role, "replicas"], "0"]]);
  }
  const present = valuesOf(next.text);
  const blanks = form.blanks.filter(
    (blank) =>
      parametersOf(blank).includes(parameter) &&
      !lacksRole(present, blank.path) &&
      overridden.every((other) => pathName(other.path) !== pathName(blank.path)),
  );
  return withBlanks(next, blanks, { ...parameterValues(next, form), [parameter.name]: value });
}

/** Fills the `unfilled` commands from `preview`, the server's YAML for the draft's values. */
export function withCommands(draft: Draft, form: Form, preview: string): Draft {
  const filled = valuesOf(preview);
  const changes = form.blanks
    .filter(({ path }) => draft.unfilled.includes(pathName(path)))
    .map(({ path }): Change => [path, textAt(filled, path)]);
  return { ...withChanges(draft, changes), unfilled: [] };
}

/** The blanks that have been edited as YAML, so that their parameters no longer give them. */
export function overriddenBlanks(draft: Draft, form: Form, preview: string): Blank[] {
  const values = parameterValues(draft, form);
  const [filled, present] = [valuesOf(preview), valuesOf(draft.text)];
  return form.blanks.filter((blank) => {
    const { path, whole, isShell } = blank;
    if (whole || draft.unfilled.includes(pathName(path))) return false;
    const expected = isShell ? textAt(filled, path) : joined(blank, values);
    const actual = textAt(present, path);
    return actual !== expected && !(isResources(path) && sameResources(actual, expected));
  });
}

/** Has the form's values give these blanks again. */
export function withoutOverrides(draft: Draft, form: Form, blanks: Blank[]): Draft {
  return withBlanks(draft, blanks, parameterValues(draft, form));
}

/** Moves the draft to the target of `to`, with that one's presets and storages. */
export function withTarget(draft: Draft, from: Form, to: Form): Draft {
  const before = parameterValues(draft, from);
  let next = withChanges(draft, [[["meta", "target"], to.target?.name]]);
  const hasStorage = (form: Form) =>
    valueAt(form.template.spec as Value, ["storage"]) !== undefined;
  if (hasStorage(from) && !hasStorage(to)) {
    const parked = from.blanks.flatMap(({ path, whole }) =>
      path[0] === "storage" && whole ? [[whole.name, before[whole.name]]] : [],
    );
    const params = { ...next.params, ...Object.fromEntries(parked) };
    next = withChanges({ ...next, params }, [[["storage"], undefined]]);
  } else if (!hasStorage(from) && hasStorage(to)) {
    next = withTemplatePart(next, to, ["storage"]);
  }
  for (const parameter of to.template.parameters) {
    const { name, type, choices } = parameter;
    const path = ownPath(to, parameter);
    if (path && lacksRole(valuesOf(next.text), path)) continue;
    const isOffered = (value?: string) => choices.some((each) => each.value === value);
    const preset =
      type === "preset" &&
      from.target?.presets.find((each) => sameResources(each.resources, before[name] ?? ""));
    if (preset && choices.length) {
      const chosen = isOffered(preset.name) ? preset.name : parameter.default;
      next = withParameter(next, to, parameter, resolved(to, parameter, chosen));
    } else if (path?.[0] === "storage" && type === "choice") {
      const value = parameterValue(next, to, parameter);
      if (value && !isOffered(value)) next = withParameter(next, to, parameter, parameter.default);
    }
  }
  return next;
}
