// What a button sets off.
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { Icon, type IconName } from "./icons";
import { Failure } from "./states";

/** Runs one piece of work at a time, and keeps the error of the last. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: Error }>({});
  const run = (work: () => Promise<unknown>) => {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({}),
      (error: Error) => setState({ error }),
    );
  };
  return { ...state, run, clear: () => setState(({ busy }) => ({ busy })) };
}

/** Hands a file to the browser, with a type that it never renders. */
export function save(name: string, parts: BlobPart[]): void {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  anchor.download = name;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

interface ConfirmProps {
  icon: IconName;
  label: string;
  question: string;
  /** The label of the button that goes ahead. */
  answer: string;
  action: () => Promise<unknown>;
  children: ComponentChildren;
}

/** A button that asks before it acts. */
export function Confirm({ icon, label, question, answer, action, children }: ConfirmProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { busy, error, run, clear } = useAction();
  const close = () => dialog.current?.close();
  return (
    <>
      <button type="button" onClick={() => dialog.current?.showModal()}>
        <Icon name={icon} />
        {label}
      </button>
      <dialog ref={dialog} aria-label={question} onClose={clear}>
        <div class="stack">
          <h2>{question}</h2>
          <p class="muted">{children}</p>
          <Failure error={error} />
          <div class="row end">
            <button type="button" onClick={close}>
              Keep it
            </button>
            <button
              type="button"
              class="danger"
              disabled={busy}
              onClick={() => run(() => action().then(close))}
            >
              {answer}
            </button>
          </div>
        </div>
      </dialog>
    </>
  );
}
