import { useState } from "preact/hooks";
import type { Parameter, Target } from "../api/types";
import { Select } from "../ui/select";
import { sentence } from "../words";

/** No preset has this name. */
const CUSTOM = "=";

export interface Entry {
  /** The id of its control, and what a violation of it is known by. */
  id: string;
  parameter: Parameter;
  value: string;
  onEdit: (value: string) => void;
}

interface ControlProps extends Entry {
  target?: Target;
  invalid: boolean;
}

function attributesOf({ id, parameter, invalid }: ControlProps) {
  return {
    id,
    "aria-describedby": `${id}-notes`,
    "aria-invalid": invalid,
    "aria-required": parameter.required,
  };
}

function TextControl(props: ControlProps & { label?: string }) {
  const { parameter, value, onEdit, label } = props;
  const shared = {
    ...attributesOf(props),
    value,
    placeholder: parameter.example,
    spellcheck: false,
    autocomplete: "off",
    onInput: (event: { currentTarget: { value: string } }) => onEdit(event.currentTarget.value),
  };
  // An input would drop the line breaks of a value.
  if (parameter.type === "command" || value.includes("\n")) {
    return <textarea {...shared} class="code" rows={Math.min(value.split("\n").length + 1, 12)} />;
  }
  const inputMode = parameter.type === "integer" ? "numeric" : undefined;
  return <input {...shared} type="text" inputMode={inputMode} aria-label={label} />;
}

function choicesOf({ choices }: Parameter): [string, string][] {
  return choices.map(({ value, title }) => [value, title || value]);
}

function PresetControl(props: ControlProps) {
  const { id, parameter, value, target, onEdit } = props;
  const [chosen, setChosen] = useState(false);
  const custom = chosen || (value !== "" && !parameter.choices.some((c) => c.value === value));
  const pick = (picked: string) => {
    setChosen(picked === CUSTOM);
    const resources = target?.presets.find(({ name }) => name === value)?.resources;
    onEdit(picked === CUSTOM ? (resources ?? "") : picked);
  };
  const type = (text: string) => {
    setChosen(true);
    onEdit(text);
  };
  return (
    <>
      <Select
        {...attributesOf(props)}
        value={custom ? CUSTOM : value}
        options={[...choicesOf(parameter), ["", "Reserve nothing"], [CUSTOM, "Custom…"]]}
        onPick={pick}
      />
      {custom && <TextControl {...props} id={`${id}-custom`} label="Resources" onEdit={type} />}
    </>
  );
}

function Control(props: ControlProps) {
  const { parameter, value, onEdit } = props;
  if (parameter.type === "preset" && parameter.choices.length) return <PresetControl {...props} />;
  if (parameter.type !== "choice") return <TextControl {...props} />;
  const options = choicesOf(parameter);
  return <Select {...attributesOf(props)} value={value} options={options} onPick={onEdit} />;
}

export function Field(props: Entry & { target?: Target; errors: string[]; warnings: string[] }) {
  const { id, parameter, errors, warnings } = props;
  return (
    <div class={parameter.type === "command" ? "field whole" : "field"}>
      <label for={id}>
        {parameter.title || parameter.name}
        {parameter.required && <span class="help"> required</span>}
      </label>
      <Control {...props} invalid={errors.length > 0} />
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
        {!errors.length && <p class="help">{parameter.help}</p>}
      </div>
    </div>
  );
}
