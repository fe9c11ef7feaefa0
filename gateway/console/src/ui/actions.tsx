// What a button sets off.
import { useState } from "preact/hooks";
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

/** A button that acts at once, and shows its own failure. */
export function ActionButton(props: {
  icon: IconName;
  label: string;
  /** For a screen reader, where several buttons have one label. */
  name?: string;
  action: () => Promise<unknown>;
}) {
  const { busy, error, run } = useAction();
  return (
    <>
      <button
        type="button"
        aria-label={props.name}
        disabled={busy}
        onClick={() => run(props.action)}
      >
        <Icon name={props.icon} />
        {props.label}
      </button>
      <Failure error={error} />
    </>
  );
}
