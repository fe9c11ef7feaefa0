import { useState } from "preact/hooks";
import { allPages, call } from "../api/client";
import { usePoll } from "../api/live";
import type { Webhook } from "../api/types";
import { link } from "../router";
import { hasRole, mayChange } from "../session/roles";
import { Badge, Empty, Missing, Notice, Title } from "../ui/states";
import { Moment } from "../ui/time";
import { sentence } from "../words";
import { NewWebhook, WebhookActions } from "./webhook_dialogs";

const REFRESH_MS = 3000;

function Deliveries({ webhook: { paused, status } }: { webhook: Webhook }) {
  return (
    <>
      <Badge state={paused ? "PAUSED" : status?.error ? "FAILING" : "ACTIVE"} />
      {status?.error && <p class="help">{sentence(status.error)}</p>}
      <p class="help">
        {status?.deliveryTime ? (
          <>
            Last delivered <Moment time={status.deliveryTime} />
          </>
        ) : (
          "Nothing delivered yet"
        )}
      </p>
      {status?.gapTime && (
        <p class="help">
          Missed some events <Moment time={status.gapTime} />
        </p>
      )}
    </>
  );
}

function WebhookRow({ webhook, reload }: { webhook: Webhook; reload: () => void }) {
  const { name, namespace, origin, owner, filter, format, experimentId } = webhook;
  const changeable = experimentId ? mayChange(owner, namespace) : hasRole("admin", namespace);
  return (
    <tr>
      <td>
        <span class="name">{name}</span>
        <p class="help">
          {origin}, as {format === "WEBHOOK_FORMAT_SLACK" ? "Slack messages" : "JSON"}
        </p>
      </td>
      <td class="wide-only">
        {experimentId ? (
          <a href={link(`experiments/${experimentId}`)}>{experimentId}</a>
        ) : (
          `All of ${namespace}`
        )}
        <p class="help">{filter ? <code>{filter}</code> : "Every event"}</p>
      </td>
      <td>
        <Deliveries webhook={webhook} />
      </td>
      <td class="actions">{changeable && <WebhookActions webhook={webhook} reload={reload} />}</td>
    </tr>
  );
}

export function WebhooksPage() {
  const {
    value: webhooks,
    error,
    reload,
  } = usePoll(
    (signal) =>
      allPages(
        (pageToken) => call("GET /v1/webhooks", { pageToken, pageSize: 1000 }, { signal }),
        (page) => page.webhooks,
      ),
    REFRESH_MS,
    [],
  );
  const [made, setMade] = useState<Webhook>();
  const note = (webhook: Webhook) => {
    setMade(webhook);
    reload();
  };
  return (
    <>
      <div class="heading">
        <div>
          <Title text="Webhooks" />
          <p class="muted">Slipway posts what happens to experiments to these addresses.</p>
        </div>
        {hasRole("submitter") && <NewWebhook onDone={note} />}
      </div>
      {made?.signingSecret && (
        <Notice tone="busy">
          <p>
            The receiver of {made.name} can verify its deliveries with this key. It is not shown
            again.
          </p>
          <pre id="signing-secret">{made.signingSecret}</pre>
          <button type="button" onClick={() => setMade(undefined)}>
            I have copied it
          </button>
        </Notice>
      )}
      {!webhooks && <Missing error={error} />}
      {webhooks?.length === 0 && (
        <div class="card">
          <Empty icon="send" title="No webhooks yet">
            <p>Add one to hear in Slack, or in a service of your own, when a job ends.</p>
          </Empty>
        </div>
      )}
      {webhooks && webhooks.length > 0 && (
        <div class="card">
          <table>
            <thead>
              <tr>
                <th>Name</th>
                <th class="wide-only">Events</th>
                <th>Deliveries</th>
                <th aria-label="Actions" />
              </tr>
            </thead>
            <tbody>
              {webhooks.map((webhook) => (
                <WebhookRow
                  key={`${webhook.namespace}/${webhook.name}`}
                  webhook={webhook}
                  reload={reload}
                />
              ))}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}
