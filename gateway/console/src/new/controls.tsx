import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Target } from "../api/types";
import { sameResources } from "../resources";
import { Select } from "../ui/select";
import type { Attributes } from "./field";

/** No preset has this name. */
const CUSTOM = "=";

interface TextProps extends Partial<Attributes> {
  value: string;
  onEdit: (value: string) => void;
  placeholder?: string;
  "aria-label"?: string;
  disabled?: boolean;
  kind?: "code" | "secret";
}

export function TextControl({ value, onEdit, kind, ...rest }: TextProps) {
  const area = useRef<HTMLTextAreaElement>(null);
  // An input would drop the line breaks of a value, so one that gets any becomes a text area.
  const [pastedLines, setPastedLines] = useState(false);
  useLayoutEffect(() => {
    if (pastedLines) area.current?.focus();
  }, [pastedLines]);
  const shared = {
    ...rest,
    value,
    spellcheck: false,
    autocomplete: "off",
    onInput: (event: { currentTarget: { value: string } }) => onEdit(event.currentTarget.value),
  };
  if (kind === "code" || pastedLines || value.includes("\n")) {
    const rows = Math.min(value.split("\n").length + 1, 12);
    return <textarea {...shared} ref={area} class="code" rows={rows} />;
  }
  const paste = (event: JSX.TargetedClipboardEvent<HTMLInputElement>) => {
    const text = event.clipboardData?.getData("text/plain").replaceAll("\r\n", "\n") ?? "";
    if (!text.trimEnd().includes("\n")) return;
    event.preventDefault();
    const { selectionStart, selectionEnd } = event.currentTarget;
    onEdit(value.slice(0, selectionStart ?? 0) + text + value.slice(selectionEnd ?? value.length));
    setPastedLines(true);
  };
  return <input {...shared} type={kind === "secret" ? "password" : "text"} onPaste={paste} />;
}

/** `value` is resources. It shows as a preset only while they are exactly that preset's. */
export function PresetControl({
  presets,
  ...props
}: TextProps & Attributes & Pick<Target, "presets">) {
  const { value, onEdit, placeholder, ...attributes } = props;
  /** The last choice, which tells apart presets of the same size. */
  const [picked, setPicked] = useState<string>();
  const matching = presets.filter(({ resources }) => sameResources(resources, value));
  const preset = matching.find(({ name }) => name === picked) ?? matching[0];
  const shown = picked === CUSTOM ? CUSTOM : (preset?.name ?? (value ? CUSTOM : ""));
  const options = presets.map(({ name, title }): [string, string] => [name, title || name]);
  return (
    <>
      <Select
        {...attributes}
        value={shown}
        options={[...options, ["", "Reserve nothing"], [CUSTOM, "Custom…"]]}
        onPick={(name) => {
          setPicked(name);
          if (name !== CUSTOM) onEdit(presets.find((each) => each.name === name)?.resources ?? "");
        }}
      />
      {shown === CUSTOM && (
        <TextControl
          {...props}
          id={`${props.id}-custom`}
          aria-label="Resources"
          onEdit={(text) => {
            setPicked(CUSTOM);
            onEdit(text);
          }}
        />
      )}
    </>
  );
}
