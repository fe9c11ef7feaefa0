import { useState } from "preact/hooks";
import type { Form, Parameter, Target, Template, Violation } from "../api/types";
import { Findings, Notice } from "../ui/states";
import { type Entry, Field } from "./field";

const STORAGE_SECTION = "Storage";
const PLAIN: Parameter = {
  name: "",
  title: "",
  help: "",
  type: "string",
  default: "",
  required: false,
  choices: [],
  section: "",
  advanced: false,
  example: "",
};

interface Props {
  template: Template;
  targets: Target[];
  form: Form;
  violations: Violation[];
  warnings: Violation[];
  /** Until a submit has been tried, a field that is still blank is not at fault. */
  attempted: boolean;
  onEdit: (form: Form) => void;
}

/** The id of the entry that a violation is about. */
function subjectOf({ parameter, field }: Violation): string {
  return parameter ? `params.${parameter}` : field.replace(/\[\d+\]$/, "");
}

function useEntries({ template, targets, form, onEdit }: Props): Entry[] {
  const [tagText, setTagText] = useState(form.tags.join(", "));
  const meta = (name: string, value: string, own: Partial<Parameter>, set: Entry["onEdit"]) => ({
    id: `meta.${name}`,
    parameter: { ...PLAIN, ...own },
    value,
    onEdit: set,
  });
  const name = meta(
    "name",
    form.experimentName,
    { title: "Name", help: "For you to find it by.", example: template.name },
    (experimentName) => onEdit({ ...form, experimentName }),
  );
  const tags = meta(
    "tags",
    tagText,
    { title: "Tags", help: "Optional, with commas between.", example: "baseline, resnet" },
    (text) => {
      setTagText(text);
      onEdit({ ...form, tags: text.split(",").flatMap((tag) => tag.trim() || []) });
    },
  );
  const namespace = meta(
    "namespace",
    form.namespace,
    { title: "Namespace", help: "Needed if you may submit to several.", advanced: true },
    (namespace) => onEdit({ ...form, namespace }),
  );
  const choices = targets.map(({ name, backend }) => ({
    value: name,
    title: `${name} (${backend})`,
  }));
  const target = meta(
    "target",
    form.target || (targets[0]?.name ?? ""),
    { title: "Target", help: "Where it runs.", type: "choice", choices },
    (target) => {
      // Another target has other presets and storages.
      const stale = template.parameters.filter(
        (each) =>
          each.section === STORAGE_SECTION ||
          (each.type === "preset" && !form.params[each.name]?.includes("=")),
      );
      const kept = Object.entries(form.params).filter(([key]) =>
        stale.every((p) => p.name !== key),
      );
      onEdit({ ...form, target, params: Object.fromEntries(kept) });
    },
  );
  const given = new Map(Object.entries(form.params));
  const parameters = template.parameters.map((parameter) => ({
    id: `params.${parameter.name}`,
    parameter,
    value: given.get(parameter.name) ?? parameter.default,
    onEdit: (value: string) =>
      onEdit({ ...form, params: { ...form.params, [parameter.name]: value } }),
  }));
  return [name, tags, ...(targets.length > 1 ? [target] : []), ...parameters, namespace];
}

function StorageNote({ form, target }: { form: Form; target?: Target }) {
  const outputs = `users/YOU/${form.params.job_path || "jobs"}/ID`;
  return (
    <p class="muted">
      {target?.backend === "local"
        ? "These directories are mounted on the server; the job finds them in the variables below."
        : "These directories are mounted into every replica."}{" "}
      What the job writes to <code>$SLIPWAY_JOB_DIR</code> is kept in <code>{outputs}</code> on the
      storage, and shown under Outputs.
    </p>
  );
}

export function TemplateForm(props: Props) {
  const { template, targets, form, violations, warnings, attempted } = props;
  const entries = useEntries(props);
  const target = targets.find(({ name }) => name === form.target) ?? targets[0];
  const about = (findings: Violation[], id: string) =>
    findings.filter((each) => subjectOf(each) === id).map((each) => each.description);
  // A blank field is no mistake yet, but one who must name a namespace has to learn so.
  const errorsOf = ({ id, value, parameter }: Entry) =>
    attempted || value || id === "meta.namespace" || Object.hasOwn(form.params, parameter.name)
      ? about(violations, id)
      : [];
  const fields = (some: Entry[]) => (
    <div class="fields">
      {some.map((entry) => (
        <Field
          key={entry.id}
          {...entry}
          target={target}
          errors={errorsOf(entry)}
          warnings={about(warnings, entry.id)}
        />
      ))}
    </div>
  );
  // A fold opens for an error or an unusual value, and does not shut once that is mended.
  const [unfolded] = useState(() => new Set<string>());
  for (const entry of entries) {
    const { advanced, section, default: usual } = entry.parameter;
    const changed = entry.value !== (entry.id === "meta.namespace" ? "default" : usual);
    if (advanced && ((entry.value && changed) || errorsOf(entry).length)) unfolded.add(section);
  }
  const elsewhere = (findings: Violation[]) =>
    findings.filter((each) => entries.every(({ id }) => id !== subjectOf(each)));
  const blank = violations.some((each) => !attempted && each.parameter);

  return (
    <>
      {target?.outage && <Notice tone="wary">The target is away: {target.outage}</Notice>}
      <Findings tone="bad" findings={blank ? [] : elsewhere(violations)} />
      {[...new Set(entries.map(({ parameter }) => parameter.section))].map((section) => {
        const own = entries.filter(({ parameter }) => parameter.section === section);
        const usual = own.filter(({ parameter }) => !parameter.advanced);
        const rare = own.filter(({ parameter }) => parameter.advanced);
        return (
          <section key={section} class="card padded stack" aria-label={section || "Job"}>
            {section && usual.length > 0 && <h2>{section}</h2>}
            {template.builtIn && section === STORAGE_SECTION && (
              <StorageNote form={form} target={target} />
            )}
            {usual.length > 0 && fields(usual)}
            {rare.length > 0 && (
              <details open={unfolded.has(section) || undefined}>
                <summary>{usual.length ? "More options" : `${section} (optional)`}</summary>
                {fields(rare)}
              </details>
            )}
          </section>
        );
      })}
      <Findings tone="wary" findings={elsewhere(warnings)} />
    </>
  );
}
