import type { ComponentChildren } from "preact";
import { sentence } from "../words";

/** What a control needs to be tied to its label and notes. */
export interface Attributes {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
  "aria-required": boolean;
}

/** One field of the form. */
export interface Entry {
  id: string;
  title: string;
  help?: string;
  /** The violations about it: of this parameter, or at this path of the spec. */
  subject: { parameter: string } | { field: string };
  section?: string;
  /** It is folded away until it has an error or an unusual value. */
  advanced?: boolean;
  unusual?: boolean;
  required?: boolean;
  /** Nothing has been entered, which is no mistake until a submit is tried. */
  blank?: boolean;
  /** It takes a whole row. */
  wide?: boolean;
  control: (attributes: Attributes) => ComponentChildren;
}

export function Field(props: { entry: Entry; errors: string[]; warnings: string[] }) {
  const { entry, errors, warnings } = props;
  const { id, required = false } = entry;
  return (
    <div class={entry.wide ? "field whole" : "field"}>
      <label for={id}>
        {entry.title}
        {required && <span class="help"> required</span>}
      </label>
      {entry.control({
        id,
        "aria-describedby": `${id}-notes`,
        "aria-invalid": errors.length > 0,
        "aria-required": required,
      })}
      <div id={`${id}-notes`} aria-live="polite">
        {errors.map((text) => (
          <p key={text} class="finding bad">
            {sentence(text)}
          </p>
        ))}
        {warnings.map((text) => (
          <p key={text} class="finding wary">
            {sentence(text)}
          </p>
        ))}
        {!errors.length && <p class="help">{entry.help}</p>}
      </div>
    </div>
  );
}
