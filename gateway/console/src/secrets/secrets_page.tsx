import { allPages, call } from "../api/client";
import { usePoll } from "../api/live";
import type { Secret } from "../api/types";
import { hasRole, mayChange } from "../session/roles";
import { DeleteButton, DialogButton, DialogField } from "../ui/dialog";
import { NamespaceField } from "../ui/namespace_field";
import { Empty, Missing, Title } from "../ui/states";
import { Moment } from "../ui/time";

const REFRESH_MS = 10_000;

function ValueField() {
  return (
    <DialogField name="value" label="Value" help="It is never shown again." lines={3} required />
  );
}

function SecretActions({
  secret: { name, namespace },
  reload,
}: {
  secret: Secret;
  reload: () => void;
}) {
  return (
    <div class="row end">
      <DialogButton
        icon="edit"
        look="quiet"
        label=""
        name={`Replace the value of ${name}`}
        title={`Replace the value of ${name}`}
        answer="Replace it"
        action={(value) =>
          call("PATCH /v1/secrets/{name}", { name, namespace, value: value("value") }).then(reload)
        }
      >
        <p class="muted">Attempts that start from now on get the new value.</p>
        <ValueField />
      </DialogButton>
      <DeleteButton
        kind="secret"
        name={name}
        action={() => call("DELETE /v1/secrets/{name}", { name, namespace }).then(reload)}
      >
        <p class="muted">A job that names it fails when its next attempt is to start.</p>
      </DeleteButton>
    </div>
  );
}

export function SecretsPage() {
  const {
    value: secrets,
    error,
    reload,
  } = usePoll(
    (signal) =>
      allPages(
        (pageToken) => call("GET /v1/secrets", { pageToken, pageSize: 1000 }, { signal }),
        (page) => page.secrets,
      ),
    REFRESH_MS,
    [],
  );
  const create = (value: (name: string) => string) =>
    call("POST /v1/secrets", {
      name: value("name").trim(),
      namespace: value("namespace").trim(),
      value: value("value"),
    }).then(reload);
  return (
    <>
      <div class="heading">
        <div>
          <Title text="Secrets" />
          <p class="muted">
            Tokens and keys that a job gets as variables, and that stay out of its spec.
          </p>
        </div>
        {hasRole("submitter") && (
          <DialogButton
            icon="plus"
            look="primary"
            label="New secret"
            title="New secret"
            answer="Add it"
            action={create}
          >
            <DialogField name="name" label="Name" placeholder="hub" required />
            <NamespaceField least="submitter" />
            <ValueField />
          </DialogButton>
        )}
      </div>
      {!secrets && <Missing error={error} />}
      {secrets?.length === 0 && (
        <div class="card">
          <Empty icon="key" title="No secrets yet">
            <p>
              A job names one under More options in its form, or as <code>meta.secrets</code>.
            </p>
          </Empty>
        </div>
      )}
      {secrets && secrets.length > 0 && (
        <div class="card">
          <table>
            <thead>
              <tr>
                <th>Name</th>
                <th>Namespace</th>
                <th class="wide-only">Owner</th>
                <th class="wide-only">Last set</th>
                <th aria-label="Actions" />
              </tr>
            </thead>
            <tbody>
              {secrets.map((secret) => (
                <tr key={`${secret.namespace}/${secret.name}`}>
                  <td class="name">{secret.name}</td>
                  <td>{secret.namespace}</td>
                  <td class="wide-only">{secret.owner}</td>
                  <td class="wide-only">
                    <Moment time={secret.updateTime} />
                  </td>
                  <td class="actions">
                    {mayChange(secret.owner, secret.namespace) && (
                      <SecretActions secret={secret} reload={reload} />
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}
