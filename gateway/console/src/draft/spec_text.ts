// A spec from the server, as one would write it.
import { Document } from "yaml";
import type { Spec } from "../api/types";
import { isUserMap, toText } from "./yaml_text";

/** The server writes these even if they are not set. */
const ZEROS: Record<string, unknown> = { priority: 0, seed: 0, trustCerts: false, integer: false };
const MAPS_OF_MESSAGES = ["secretEnvVars", "parameters"];

/** An empty message is set, and means something: `storage: {}` asks for the directories. */
function isUnset(key: string, value: unknown): boolean {
  if (value === null || value === "" || value === ZEROS[key]) return true;
  const isCollection = Array.isArray(value) || isUserMap(key) || MAPS_OF_MESSAGES.includes(key);
  return isCollection && Object.keys(value as object).length === 0;
}

function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(pruned);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, each]): [string, unknown] => [key, isUserMap(key) ? each : pruned(each)])
      .filter(([key, each]) => !isUnset(key, each)),
  );
}

/** The sections of a spec, without the fields that are not set. */
export function sectionsOf(spec: Spec): Record<string, unknown> {
  return pruned(spec) as Record<string, unknown>;
}

export function toYaml(spec: Spec): string {
  return toText(new Document(sectionsOf(spec), { compat: "yaml-1.1" }));
}
