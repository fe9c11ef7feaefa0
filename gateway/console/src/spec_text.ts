import { stringify } from "yaml";
import type { Spec } from "./api/types";

/** Maps of the user's own, in which an empty value means something. */
const MAPS = new Set(["envVars", "labels", "annotations", "nodeSelector"]);

function isUnset(key: string, value: unknown): boolean {
  if (value === null || value === "") return true;
  // Even an empty `storage` asks for the directories.
  return typeof value === "object" && Object.keys(value).length === 0 && key !== "storage";
}

function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(pruned);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, each]): [string, unknown] => [key, MAPS.has(key) ? each : pruned(each)])
      .filter(([key, each]) => !isUnset(key, each)),
  );
}

/** The sections of a spec as one would write them, without the fields that are not set. */
export function sectionsOf(spec: Spec): Record<string, unknown> {
  return pruned(spec) as Record<string, unknown>;
}

export function toYaml(spec: Spec): string {
  return stringify(sectionsOf(spec), { lineWidth: 0, compat: "yaml-1.1" });
}
