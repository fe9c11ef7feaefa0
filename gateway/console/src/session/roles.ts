// What the caller's roles allow. The server enforces it; the console only hides what would be refused.
import type { Me } from "../api/types";
import { access } from "./session";

const RANKS = ["viewer", "submitter", "admin"];
const NOBODY: Me = { user: "", roles: {}, expireTime: null };

type Role = "viewer" | "submitter" | "admin";

export function me(): Me {
  const now = access.value;
  return now.state === "granted" ? now.me : NOBODY;
}

/** Whether the caller has at least `role` in `namespace`, or with none in any. */
export function hasRole(role: Role, namespace?: string): boolean {
  return Object.entries(me().roles).some(
    ([where, held]) =>
      (namespace === undefined || where === namespace || where === "*") &&
      RANKS.indexOf(held) >= RANKS.indexOf(role),
  );
}

export function isServerAdmin(): boolean {
  return hasRole("admin", "*");
}

/** The rule for an experiment, a sweep and a secret alike. */
export function mayChange(owner: string, namespace: string): boolean {
  return hasRole(owner === me().user ? "submitter" : "admin", namespace);
}

/** The namespaces that are named in the caller's roles, with at least `role`. */
export function namespacesWith(role: Role): string[] {
  const named = Object.keys(me().roles).map((each) => (each === "*" ? "default" : each));
  return [...new Set(named)].filter((each) => hasRole(role, each)).sort();
}

/** Where the server puts something that names no namespace. */
export function defaultNamespace(): string {
  const [only, second] = namespacesWith("submitter");
  return only && !second && !hasRole("submitter", "*") ? only : "default";
}
