import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icons";

type Props = Omit<JSX.IntrinsicElements["input"], "value" | "ref"> & {
  items: string[];
  onEdit: (items: string[]) => void;
};

/** A list of texts. What is typed joins it at Enter, or when the focus leaves. */
export function Chips({ items, onEdit, placeholder, ...rest }: Props) {
  const [typed, setTyped] = useState("");
  const add = (input: HTMLInputElement) => {
    const text = input.value.trim();
    input.value = "";
    setTyped("");
    if (text && !items.includes(text)) onEdit([...items, text]);
  };
  return (
    <div class="chips">
      {items.map((item, at) => (
        <span key={`${at} ${item}`} class="tag">
          {item}
          <button
            type="button"
            aria-label={`Remove ${item}`}
            onClick={() => onEdit(items.toSpliced(at, 1))}
          >
            <Icon name="cross" />
          </button>
        </span>
      ))}
      <input
        {...rest}
        type="text"
        value={typed}
        placeholder={items.length ? undefined : placeholder}
        autocomplete="off"
        spellcheck={false}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onBlur={(event) => add(event.currentTarget)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.isComposing) return;
          event.preventDefault();
          add(event.currentTarget);
        }}
      />
    </div>
  );
}

export function pairTexts(map: object): string[] {
  return Object.entries(map).map(([key, value]) => `${key}=${value ?? ""}`);
}

/** Splits "key=value" at its first equals sign. */
export function splitPair(text: string): [string, string] {
  const [key = "", ...value] = text.split("=");
  return [key.trim(), value.join("=")];
}
