import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "./actions";
import { Icon, type IconName } from "./icons";
import { Failure } from "./states";

interface DialogProps {
  title: string;
  /** The label of the button that goes ahead. */
  answer: string;
  /** It cannot be undone. The other button then says "Keep it". */
  danger?: boolean;
  /** Gets the value of each named control. */
  action: (value: (name: string) => string) => Promise<unknown>;
  children: ComponentChildren;
}

function Dialog({ onClose, ...props }: DialogProps & { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { busy, error, run } = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  // A request that is on its way cannot be taken back, so the dialog stays until its answer.
  return (
    <dialog
      ref={dialog}
      aria-label={props.title}
      onCancel={(event) => busy && event.preventDefault()}
      onClose={onClose}
    >
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          const data = new FormData(event.currentTarget);
          run(() => props.action((name) => String(data.get(name) ?? "")).then(close));
        }}
      >
        <h2>{props.title}</h2>
        {props.children}
        <Failure error={error} />
        <div class="row end">
          <button type="button" disabled={busy} onClick={close}>
            {props.danger ? "Keep it" : "Close"}
          </button>
          <button type="submit" class={props.danger ? "danger" : "primary"} disabled={busy}>
            {props.answer}
          </button>
        </div>
      </form>
    </dialog>
  );
}

interface ButtonProps extends DialogProps {
  icon: IconName;
  label: string;
  /** For a screen reader, where several buttons have one label. */
  name?: string;
  look?: "primary" | "quiet";
}

/** A button that asks before it acts. */
export function DialogButton({ icon, label, name, look, ...dialog }: ButtonProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        class={look}
        aria-label={name}
        title={name}
        onClick={() => setOpen(true)}
      >
        <Icon name={icon} />
        {label}
      </button>
      {open && <Dialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}

interface DeleteProps extends Pick<DialogProps, "action" | "children"> {
  /** Such as "secret". */
  kind: string;
  /** In a row of a table: the name of the row's item. The button is then only an icon. */
  name?: string;
}

/** A button that asks before it deletes. Its children say what is lost. */
export function DeleteButton({ kind, name, ...dialog }: DeleteProps) {
  const wording: Pick<ButtonProps, "look" | "label" | "name" | "title"> =
    name === undefined
      ? { label: "Delete", title: `Delete this ${kind}?` }
      : { look: "quiet", label: "", name: `Delete ${name}`, title: `Delete the ${kind} ${name}?` };
  return <DialogButton icon="trash" answer="Delete for good" danger {...wording} {...dialog} />;
}

interface InputProps {
  name: string;
  label: string;
  help?: string;
  initial?: string | number;
  placeholder?: string;
  required?: boolean;
  pattern?: string;
  lines?: number;
  /** Each a value and its label. The control is then a list of them. */
  options?: [string, string][];
}

/** A control of a dialog. It keeps what was typed when the page behind it is refreshed. */
export function DialogField({ label, help, initial, lines, options, ...rest }: InputProps) {
  const id = useId();
  const [value, setValue] = useState(String(initial ?? options?.[0]?.[0] ?? ""));
  const shared = {
    ...rest,
    id,
    value,
    autocomplete: "off",
    spellcheck: false,
    onInput: (event: { currentTarget: { value: string } }) => setValue(event.currentTarget.value),
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options && (
        <select {...shared} onChange={shared.onInput}>
          {options.map(([each, text]) => (
            <option key={each} value={each}>
              {text}
            </option>
          ))}
        </select>
      )}
      {!options && lines && <textarea {...shared} class="code" rows={lines} />}
      {!options && !lines && <input {...shared} type="text" />}
      {help && <p class="help">{help}</p>}
    </div>
  );
}
