import type { JSX } from "preact";

type Props = Omit<JSX.IntrinsicElements["select"], "value" | "onChange"> & {
  value: string;
  /** Each a value and its label. */
  options: [string, string][];
  onPick: (value: string) => void;
};

/** A value that is not among the options is added to them, so that it never goes unseen. */
export function Select({ value, options, onPick, ...rest }: Props) {
  const all = options.some(([each]) => each === value) ? options : [[value, value], ...options];
  return (
    <select {...rest} value={value} onChange={(event) => onPick(event.currentTarget.value)}>
      {all.map(([each, label]) => (
        <option key={each} value={each}>
          {label}
        </option>
      ))}
    </select>
  );
}
