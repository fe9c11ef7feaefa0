import { call } from "../api/client";
import type { Webhook } from "../api/types";
import { hasRole } from "../session/roles";
import { useAction } from "../ui/actions";
import { DeleteButton, DialogButton, DialogField } from "../ui/dialog";
import { Icon } from "../ui/icons";
import { NamespaceField } from "../ui/namespace_field";
import { Failure } from "../ui/states";

type Format = Webhook["format"];

const FORMATS: [Format, string][] = [
  ["WEBHOOK_FORMAT_JSON", "JSON"],
  ["WEBHOOK_FORMAT_SLACK", "Slack"],
];

function FilterField({ initial }: { initial: string }) {
  return (
    <DialogField
      name="filter"
      label="Filter"
      help="Which events it gets. Empty: all."
      initial={initial}
    />
  );
}

/** One for a whole namespace takes an admin of it; a submitter may add one for an experiment. */
export function NewWebhook({ onDone }: { onDone: (made: Webhook) => void }) {
  const isAdmin = hasRole("admin");
  const create = (value: (name: string) => string) => {
    const experimentId = value("experimentId").trim();
    return call("POST /v1/webhooks", {
      name: value("name").trim(),
      namespace: experimentId ? "" : value("namespace").trim(),
      experimentId,
      url: value("url").trim(),
      filter: value("filter"),
      format: value("format") as Format,
    }).then(onDone);
  };
  return (
    <DialogButton
      icon="plus"
      look="primary"
      label="New webhook"
      title="New webhook"
      answer="Add it"
      action={create}
    >
      <DialogField name="name" label="Name" placeholder="alerts" required />
      <DialogField
        name="url"
        label="URL"
        help="Its host must be one that the server allows."
        required
      />
      {isAdmin && <NamespaceField least="admin" />}
      <DialogField
        name="experimentId"
        label="Experiment"
        help={isAdmin ? "Optional: only this one's events." : "The id of one of your own."}
        placeholder="x-0123456789ab"
        required={!isAdmin}
      />
      <FilterField initial="type = PHASE_CHANGED" />
      <DialogField
        name="format"
        label="Format"
        options={[["WEBHOOK_FORMAT_UNSPECIFIED", "By the URL: Slack, or else JSON"], ...FORMATS]}
      />
    </DialogButton>
  );
}

export function WebhookActions({ webhook, reload }: { webhook: Webhook; reload: () => void }) {
  const { name, namespace, paused } = webhook;
  const { busy, error, run } = useAction();
  const toggle = `${paused ? "Resume" : "Pause"} ${name}`;
  const change = (value: (name: string) => string) =>
    call("PATCH /v1/webhooks/{name}", {
      name,
      namespace,
      url: value("url").trim() || undefined,
      filter: value("filter"),
      format: value("format") as Format,
    }).then(reload);
  return (
    <>
      <div class="row end">
        <button
          type="button"
          class="quiet"
          title={toggle}
          aria-label={toggle}
          disabled={busy}
          onClick={() =>
            run(() =>
              call("PATCH /v1/webhooks/{name}", { name, namespace, paused: !paused }).then(reload),
            )
          }
        >
          <Icon name={paused ? "play" : "pause"} />
        </button>
        <DialogButton
          icon="edit"
          look="quiet"
          label=""
          name={`Change ${name}`}
          title={`Change ${name}`}
          answer="Save"
          action={change}
        >
          <DialogField
            name="url"
            label="URL"
            help="Empty keeps the present one."
            placeholder={`${webhook.origin}/…`}
          />
          <FilterField initial={webhook.filter} />
          <DialogField
            name="format"
            label="Format"
            options={FORMATS}
            initial={webhook.format === FORMATS[1]?.[0] ? webhook.format : undefined}
          />
        </DialogButton>
        <DeleteButton
          kind="webhook"
          name={name}
          action={() => call("DELETE /v1/webhooks/{name}", { name, namespace }).then(reload)}
        >
          <p class="muted">What it has not delivered is dropped.</p>
        </DeleteButton>
      </div>
      <Failure error={error} />
    </>
  );
}
