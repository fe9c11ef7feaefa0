// The fields of a form: a template's parameters, and those that every job has.
import type { Parameter } from "../api/types";
import { type Draft, parameterValue, withChanges, withParameter } from "../draft/draft";
import { type Form, isCredential, ownPath, parametersOf, resolved } from "../draft/form";
import type { Review } from "../draft/review";
import {
  type Change,
  isRecord,
  type Path,
  pathName,
  textAt,
  type Value,
  valueAt,
  valuesOf,
} from "../draft/yaml_text";
import { defaultNamespace, hasRole, namespacesWith } from "../session/roles";
import { Chips, pairTexts, splitPair } from "../ui/chips";
import { Select } from "../ui/select";
import { PresetControl, TextControl } from "./controls";
import type { Entry } from "./field";

export interface Editing {
  draft: Draft;
  form: Form;
  reviewed: Review;
  onEdit: (change: (draft: Draft) => Draft) => void;
  onTarget: (name: string) => void;
}

type Wording = Omit<Entry, "id" | "subject" | "control"> & { example?: string };

/** Makes fields that each stand for one path of the spec. */
export function pathEntries({ draft, reviewed, onEdit }: Editing) {
  const values = valuesOf(draft.text);
  const change = (changes: Change[]) => onEdit((each) => withChanges(each, changes));
  const base = (path: Path, wording: Wording) => ({
    id: pathName(path),
    subject: { field: pathName(path) },
    unusual: Boolean(valueAt(values, path)),
    ...wording,
  });
  const chips = (
    path: Path,
    wording: Wording,
    items: string[],
    set: (items: string[]) => void,
  ) => ({
    ...base(path, wording),
    control: (attributes: object) => (
      <Chips {...attributes} items={items} placeholder={wording.example} onEdit={set} />
    ),
  });
  return {
    values,
    change,
    text: (path: Path, wording: Wording): Entry => ({
      ...base(path, wording),
      control: (attributes) => (
        <TextControl
          {...attributes}
          value={textAt(values, path)}
          placeholder={textAt(reviewed.spec as Value | undefined, path) || wording.example}
          onEdit={(text) => change([[path, text || undefined]])}
        />
      ),
    }),
    choice: (path: Path, wording: Wording, options: [string, string][]): Entry => ({
      ...base(path, wording),
      control: (attributes) => (
        <Select
          {...attributes}
          value={textAt(values, path) || (options[0]?.[0] ?? "")}
          options={options}
          onPick={(text) => change([[path, text || undefined]])}
        />
      ),
    }),
    list(path: Path, wording: Wording): Entry {
      const items = [valueAt(values, path) ?? []].flat().map((each) => textAt(each, []));
      return chips(path, wording, items, (next) =>
        change([[path, next.length ? next : undefined]]),
      );
    },
    map(path: Path, wording: Wording): Entry {
      const map = valueAt(values, path);
      const entries = Object.entries(isRecord(map) ? map : {}).filter(([, each]) => each !== null);
      const items = pairTexts(Object.fromEntries(entries));
      const changes = (from: string[], without: string[], isAdded: boolean) =>
        from
          .filter((item) => !without.includes(item))
          .map(splitPair)
          .map(([key, value]): Change => [[...path, key], isAdded ? value : undefined]);
      return chips(path, wording, items, (next) =>
        change([...changes(items, next, false), ...changes(next, items, true)]),
      );
    },
  };
}

function parameterEntry({ draft, form, reviewed, onEdit }: Editing, parameter: Parameter): Entry {
  const { name, type, required, choices } = parameter;
  const value = parameterValue(draft, form, parameter);
  const path = ownPath(form, parameter);
  const { overridden } = reviewed;
  const uses = form.blanks.filter((blank) => parametersOf(blank).includes(parameter));
  const disabled = uses.length > 0 && uses.every((blank) => overridden.includes(blank));
  const set = (text: string) =>
    onEdit((old) => withParameter(old, form, parameter, text, overridden));
  // An empty field shows in grey what will be used.
  const isNumber = type === "integer" || type === "number";
  const fallback = path
    ? textAt(reviewed.spec as Value | undefined, path)
    : isNumber && parameter.default;
  const shared = { value, disabled, placeholder: fallback || parameter.example, onEdit: set };
  const presets = type === "preset" ? form.target?.presets : undefined;
  const options = choices.map(({ value, title }): [string, string] => [value, title || value]);
  if (!required && (path || !parameter.default)) options.unshift(["", "Not set"]);
  const kind = path && isCredential(path) ? "secret" : type === "command" ? "code" : undefined;
  return {
    id: `params.${name}`,
    title: parameter.title || name,
    help: disabled ? "Not used, since the YAML sets its field." : parameter.help,
    subject: { parameter: name },
    section: parameter.section,
    advanced: parameter.advanced,
    unusual: value !== "" && value !== resolved(form, parameter, parameter.default),
    required,
    blank: !value,
    wide: type === "command",
    control(attributes) {
      if (presets?.length) return <PresetControl {...attributes} {...shared} presets={presets} />;
      if (type !== "choice") return <TextControl {...attributes} {...shared} kind={kind} />;
      return (
        <Select {...attributes} value={value} disabled={disabled} options={options} onPick={set} />
      );
    },
  };
}

function namespaceEntry(editing: Editing): Entry {
  const { values, text, choice } = pathEntries(editing);
  const path = ["meta", "namespace"];
  const usual = defaultNamespace();
  const hasUsual = hasRole("submitter", usual);
  const wording = {
    title: "Namespace",
    help: "The team whose queue and secrets it uses.",
    example: usual,
    advanced: hasUsual,
    unusual: ![usual, ""].includes(textAt(values, path)),
    required: !hasUsual,
    blank: !textAt(values, path),
  };
  if (hasRole("submitter", "*")) return text(path, wording);
  const others = namespacesWith("submitter").filter((name) => name !== usual);
  const options = others.map((name): [string, string] => [name, name]);
  return choice(path, wording, [hasUsual ? [usual, usual] : ["", "Choose one"], ...options]);
}

function targetEntry({ draft, reviewed: { targets }, onTarget }: Editing): Entry[] {
  const named = textAt(valuesOf(draft.text), ["meta", "target"]);
  if (targets.length < 2 && (!named || named === targets[0]?.name)) return [];
  const options = targets
    .filter(({ name, retired }) => !retired || name === named)
    .map(({ name, backend }): [string, string] => [name, `${name} (${backend})`]);
  const value = named || (targets[0]?.name ?? "");
  return [
    {
      id: "meta.target",
      title: "Target",
      help: "Where it runs.",
      subject: { field: "meta.target" },
      control: (attributes) => (
        <Select {...attributes} value={value} options={options} onPick={onTarget} />
      ),
    },
  ];
}

export function entriesOf(editing: Editing): Entry[] {
  const { template, blanks } = editing.form;
  const { values, text, list, map } = pathEntries(editing);
  const rare = (title: string, help: string, example: string) => ({
    title,
    help,
    example,
    advanced: true,
  });
  const hasNoParameter = ({ id }: Entry) =>
    blanks.every(({ path, whole }) => !whole || pathName(path) !== id);
  const first = [
    text(["meta", "name"], { title: "Name", help: "For you to find it by." }),
    list(["meta", "tags"], {
      title: "Tags",
      help: "Optional. Enter adds one.",
      example: "baseline",
    }),
    ...targetEntry(editing),
  ];
  const last = [
    namespaceEntry(editing),
    {
      ...text(["meta", "priority"], rare("Priority", "Higher goes first in the queue.", "0")),
      unusual: !["", "0"].includes(textAt(values, ["meta", "priority"])),
    },
    map(["meta", "labels"], rare("Labels", "For filters, and for the usage page.", "project=llm")),
    map(["meta", "envVars"], rare("Variables", "Every replica gets them.", "SEED=1")),
    map(
      ["meta", "secrets"],
      rare("Secrets", "A variable, and the secret that it gets.", "HF_TOKEN=hub"),
    ),
    list(
      ["meta", "after"],
      rare("After", "Experiments that must succeed first.", "x-0123456789ab"),
    ),
  ];
  return [
    ...first.filter(hasNoParameter),
    ...template.parameters.map((each) => parameterEntry(editing, each)),
    ...last.filter(hasNoParameter),
  ];
}
