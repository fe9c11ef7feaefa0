import { call } from "../api/client";
import type { Queue } from "../api/types";
import { DialogButton, DialogField } from "../ui/dialog";

const SETTINGS = ["guaranteed", "limit", "weight", "maxPriority"];

/** With no `queue`, it asks for the namespace, and leaves a setting that is blank as it is. */
export function QueueSettings(props: { target: string; queue?: Queue; onDone: () => void }) {
  const { target, queue, onDone } = props;
  const update = (value: (name: string) => string) => {
    const text = (name: string) => value(name).trim() || undefined;
    const number = (name: string) => (text(name) ? Number(text(name)) : undefined);
    return call("PATCH /v1/queues/{namespace}", {
      namespace: queue?.namespace ?? value("namespace").trim(),
      target,
      guaranteed: text("guaranteed"),
      limit: text("limit"),
      weight: number("weight"),
      maxPriority: number("maxPriority"),
      updateMask: queue && SETTINGS.join(),
    }).then(onDone);
  };
  return (
    <DialogButton
      icon={queue ? "sliders" : "plus"}
      label={queue ? "Share" : "Give a share"}
      name={queue && `Change the share of ${queue.namespace}`}
      title={queue ? `The share of ${queue.namespace}` : `A share of ${target}`}
      answer="Save"
      action={update}
    >
      {!queue && <DialogField name="namespace" label="Namespace" required />}
      <DialogField
        name="guaranteed"
        label="Guaranteed"
        help="What it gets back from borrowers whenever it needs it."
        placeholder="gpu=4"
        initial={queue?.guaranteed}
      />
      <DialogField
        name="limit"
        label="Limit"
        help="The most that its jobs may hold together."
        placeholder="gpu=8,cpu=64"
        initial={queue?.limit}
      />
      <DialogField
        name="weight"
        label="Weight"
        help="Its part of what is not guaranteed."
        placeholder="1"
        pattern="[0-9]*\.?[0-9]+"
        initial={queue?.weight}
      />
      <DialogField
        name="maxPriority"
        label="Highest priority"
        help="The most that its users may give a job."
        placeholder="Any"
        pattern="[0-9]+"
        initial={queue?.maxPriority}
      />
    </DialogButton>
  );
}
