import { useState } from "preact/hooks";
import { call } from "../api/client";
import { newRequestId, override, updateExperiment } from "../api/experiments";
import { hasEnded, type StoredExperiment } from "../api/types";
import { go, link } from "../router";
import { hasRole, mayChange, me } from "../session/roles";
import { Chips, pairTexts, splitPair } from "../ui/chips";
import { DeleteButton, DialogButton, DialogField } from "../ui/dialog";
import { Icon } from "../ui/icons";

type Props = { experiment: StoredExperiment };

function ChipsField(props: { name: string; label: string; example: string; initial: string[] }) {
  const [initial] = useState(props.initial);
  const [items, setItems] = useState(initial);
  return (
    <div class="field">
      <label for={props.name}>{props.label}</label>
      <Chips id={props.name} items={items} placeholder={props.example} onEdit={setItems} />
      <input type="hidden" name={props.name} value={JSON.stringify({ initial, items })} />
    </div>
  );
}

function Relabel({ experiment: { id, spec } }: Props) {
  // Only what was edited is sent, so that another's change in the meantime stays.
  const relabel = (value: (name: string) => string) => {
    type Edited = { initial: string[]; items: string[] };
    const [labels, tags] = ["labels", "tags"].map((name) => JSON.parse(value(name))) as [
      Edited,
      Edited,
    ];
    const [before, after] = [
      new Map(labels.initial.map(splitPair)),
      new Map(labels.items.map(splitPair)),
    ];
    const overrides = [...new Set([...before.keys(), ...after.keys()])]
      .filter((key) => before.get(key) !== after.get(key))
      .map((key) => override(`meta.labels.${key}`, after.get(key)));
    if (tags.items.join("\n") !== tags.initial.join("\n"))
      overrides.push(override("meta.tags", tags.items));
    return overrides.length ? updateExperiment(id, overrides) : Promise.resolve();
  };
  return (
    <DialogButton icon="edit" label="Labels" title="Labels and tags" answer="Save" action={relabel}>
      <p class="muted">They are for finding experiments. Changing them restarts nothing.</p>
      <ChipsField
        name="labels"
        label="Labels"
        example="project=llm"
        initial={pairTexts(spec.meta.labels)}
      />
      <ChipsField name="tags" label="Tags" example="baseline" initial={spec.meta.tags} />
    </DialogButton>
  );
}

function Resume({ experiment: { id } }: Props) {
  const [requestId] = useState(newRequestId);
  const resume = async (value: (name: string) => string) => {
    const overrides = value("overrides")
      .split("\n")
      .filter((line) => line.trim());
    const next = await call("POST /v1/experiments/{id}:resume", { id, overrides, requestId });
    go(link(`experiments/${next.id}`));
  };
  return (
    <DialogButton
      icon="play"
      label="Resume"
      title="Resume this experiment?"
      answer="Resume it"
      action={resume}
    >
      <p class="muted">
        A new experiment runs the same code in the same job directory, so it finds this one's
        checkpoints.
      </p>
      <DialogField
        name="overrides"
        label="Changes"
        help="Optional. One path=value to a line."
        placeholder="meta.envVars.EPOCHS=20"
        lines={2}
      />
    </DialogButton>
  );
}

/** Only those that the caller's roles allow. */
export function ExperimentActions({ experiment }: Props) {
  const { id, owner, spec, status } = experiment;
  const changeable = mayChange(owner, spec.meta.namespace);
  const isResumable = changeable && owner === me().user && hasEnded(status) && status.jobDirectory;
  return (
    <div id="actions" class="row">
      {isResumable && !status.resumedAs && <Resume experiment={experiment} />}
      {hasRole("submitter") && (
        <a class="button" href={link(`clone/${id}`)}>
          <Icon name="copy" />
          Clone
        </a>
      )}
      {changeable && <Relabel experiment={experiment} />}
      {changeable && !hasEnded(status) && (
        <DialogButton
          icon="stop"
          label="Cancel"
          title="Cancel this experiment?"
          answer="Stop the job"
          danger
          action={(value) =>
            call("POST /v1/experiments/{id}:cancel", { id, reason: value("reason") })
          }
        >
          <p class="muted">Its job is stopped. Its record, logs and outputs stay.</p>
          <DialogField
            name="reason"
            label="Reason"
            help="Optional. It is kept with the experiment."
          />
        </DialogButton>
      )}
      {changeable && (
        <DeleteButton
          kind="experiment"
          action={() => call("DELETE /v1/experiments/{id}", { id }).then(() => go(link("")))}
        >
          <p class="muted">
            Its job is stopped, and its record, logs and curves are removed. Its files on the
            storage stay.
          </p>
        </DeleteButton>
      )}
    </div>
  );
}
