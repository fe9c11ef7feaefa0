import { useState } from "preact/hooks";
import type { Violation } from "../api/types";
import { withoutOverrides } from "../draft/draft";
import { extrasOf } from "../draft/extras";
import { fold, pathName, textAt, valuesOf } from "../draft/yaml_text";
import { Findings, Notice } from "../ui/states";
import { type Editing, entriesOf } from "./entries";
import { type Entry, Field } from "./field";
import { sweepEntries } from "./sweep_entries";

const STORAGE_SECTION = "Storage";

/** The entry that a finding is about. Of several, the one with the longest path. */
function entryOf(entries: Entry[], { parameter, field }: Violation): Entry | undefined {
  const path = `${fold(field).replaceAll("[", ".")}.`;
  return (
    entries.find(({ subject }) => "parameter" in subject && subject.parameter === parameter) ??
    entries.findLast(
      ({ subject }) => "field" in subject && path.startsWith(`${fold(subject.field)}.`),
    )
  );
}

function StorageNote({ draft, form }: Editing) {
  const directory = textAt(valuesOf(draft.text), ["storage", "job", "subPath"]) || "jobs";
  return (
    <p class="muted">
      {form.target?.backend === "local"
        ? "These directories are mounted on the server; the job finds them in the variables below."
        : "These directories are mounted into every replica."}{" "}
      What the job writes to <code>$SLIPWAY_JOB_DIR</code> is kept in{" "}
      <code>users/YOU/{directory}/ID</code> on the storage, and shown under Outputs.
    </p>
  );
}

/** What will be submitted though no field shows it. */
function Extras({ draft, form, reviewed: { overridden }, onEdit }: Editing) {
  const values = valuesOf(draft.text);
  const extras = [
    ...overridden.map(({ path }) => [pathName(path), textAt(values, path)]),
    ...extrasOf(draft, form),
  ];
  if (!extras.length) return null;
  return (
    <section id="extras" class="card padded stack tight">
      <h2>Also set in the YAML</h2>
      <dl class="pairs">
        {extras.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value ? <pre>{value}</pre> : <span class="muted">Not set</span>}</dd>
          </div>
        ))}
      </dl>
      {overridden.length > 0 && (
        <div>
          <button
            type="button"
            onClick={() => onEdit((old) => withoutOverrides(old, form, overridden))}
          >
            Use the form's values again
          </button>
        </div>
      )}
    </section>
  );
}

interface Props extends Editing {
  violations: Violation[];
  /** Until a submit has been tried, a field that is still blank is not at fault. */
  attempted: boolean;
}

/** The draft as a form. */
export function TemplateForm(props: Props) {
  const { form, reviewed, violations, attempted } = props;
  const ofJob = entriesOf(props);
  // A sweep's settings come right after the section whose last field starts one.
  const entries = [
    ...ofJob.filter(({ section }) => !section),
    ...sweepEntries(props),
    ...ofJob.filter(({ section }) => section),
  ];
  const about = (findings: Violation[], entry?: Entry) =>
    findings.filter((each) => entryOf(entries, each) === entry);
  const texts = (findings: Violation[]) => findings.map(({ description }) => description);
  const errorsOf = (entry: Entry) => (entry.blank && !attempted ? [] : about(violations, entry));
  const fields = (some: Entry[]) => (
    <div class="fields">
      {some.map((entry) => (
        <Field
          key={entry.id}
          entry={entry}
          errors={texts(errorsOf(entry))}
          warnings={texts(about(reviewed.warnings, entry))}
        />
      ))}
    </div>
  );
  // A fold opens for an error or an unusual value, and does not shut once that is gone.
  const [unfolded] = useState(() => new Set<string>());
  const sectionOf = (entry: Entry) => entry.section ?? "";
  for (const entry of entries) {
    if (entry.advanced && (entry.unusual || errorsOf(entry).length)) unfolded.add(sectionOf(entry));
  }

  return (
    <>
      {form.target?.outage && <Notice tone="wary">The target is away: {form.target.outage}</Notice>}
      {about(violations).length > 0 && (
        <div id="elsewhere" tabIndex={-1}>
          <Findings tone="bad" findings={about(violations)} />
        </div>
      )}
      {[...new Set(entries.map(sectionOf))].map((section) => {
        const own = entries.filter((entry) => sectionOf(entry) === section);
        const usual = own.filter(({ advanced }) => !advanced);
        const rare = own.filter(({ advanced }) => advanced);
        return (
          <section key={section} class="card padded stack" aria-label={section || "Job"}>
            {section && usual.length > 0 && <h2>{section}</h2>}
            {form.template.builtIn && section === STORAGE_SECTION && <StorageNote {...props} />}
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
      <Extras {...props} />
      <Findings tone="wary" findings={about(reviewed.warnings)} />
    </>
  );
}
