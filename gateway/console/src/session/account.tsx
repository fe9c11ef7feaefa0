import type { Me } from "../api/types";
import { Icon } from "../ui/icons";
import { endSession, session } from "./session";

/** Who is signed in. It opens on their roles, and the way out. */
export function Account({ me }: { me: Me }) {
  const roles = Object.entries(me.roles)
    .map(([namespace, role]) => `${role} in ${namespace === "*" ? "every namespace" : namespace}`)
    .sort();
  const current = session.value;
  return (
    <>
      <button type="button" id="user" class="quiet" popovertarget="account">
        <Icon name="user" />
        <span class="clipped">{me.user}</span>
      </button>
      <div id="account" class="card" popover="auto">
        <div class="stack tight">
          <p>
            {current ? "Signed in as" : "With no token, you are"} <strong>{me.user}</strong>
          </p>
          <ul class="muted">
            {(roles.length ? roles : ["no role"]).map((role) => (
              <li key={role}>{role}</li>
            ))}
          </ul>
          {me.expireTime && !current?.refresh && (
            <p class="help">The token expires on {new Date(me.expireTime).toLocaleString()}.</p>
          )}
          <button type="button" onClick={() => endSession(current && "You have signed out.", true)}>
            {current ? "Sign out" : "Sign in"}
          </button>
        </div>
      </div>
    </>
  );
}
