// How the API's values read on a page.
import type { Reason, Spec } from "./api/types";

/** "PHASE_RUNNING" and "REPLICA_STATE_RUNNING" are both "Running". */
export function stateName(state: string): string {
  const word = state.slice(state.lastIndexOf("_") + 1);
  return word.charAt(0) + word.slice(1).toLowerCase();
}

const REASONS: Record<Reason, string> = {
  REASON_UNSPECIFIED: "",
  REASON_EXIT_CODE: "A replica exited with an error",
  REASON_OOM_KILLED: "A replica ran out of memory",
  REASON_STALLED: "The job stopped making progress",
  REASON_COMMAND_NOT_FOUND: "The command could not be run",
  REASON_IMAGE_UNAVAILABLE: "The image could not be pulled",
  REASON_REJECTED: "The backend refused the job",
  REASON_PREEMPTED: "A replica was evicted or lost",
  REASON_DEADLINE_EXCEEDED: "The job ran past its deadline",
  REASON_PENDING_TIMEOUT: "The job waited too long to start",
  REASON_LOST: "The job was removed from its backend",
  REASON_CANCELLED: "The job was cancelled",
  REASON_UPDATED: "The spec was changed",
  REASON_REQUEUED: "Only part of the job fitted, so it queued again",
  REASON_CODE_UNAVAILABLE: "The code could not be fetched",
  REASON_DEPENDENCY_FAILED: "A job that it waited for did not succeed",
  REASON_STOPPED_EARLY: "Its sweep stopped it early",
  REASON_TIME_LIMIT: "The job met the cluster's time limit",
};

/** Empty where there is no reason. */
export function reasonName(reason: Reason): string {
  return REASONS[reason] ?? reason;
}

/** Capitalises a message of the server's, unless it starts with an id, a path or a user's name. */
export function sentence(text: string): string {
  const startsWithWord = /^[a-z]+(?:$|[ ,;])/.test(text);
  const startsWithName = /^\S+ (?:is (?:viewer|submitter|admin)|has no role|belongs)/.test(text);
  return startsWithWord && !startsWithName ? text.charAt(0).toUpperCase() + text.slice(1) : text;
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function replicaName({ role, index }: { role: string; index: number }): string {
  return `${role.toLowerCase()}-${index}`;
}

export function rolesOf(spec: Spec) {
  return Object.entries(spec.spec)
    .map(([role, task]) => ({ role, replicas: task.replicas ?? 1, resources: task.resources }))
    .filter(({ replicas }) => replicas > 0)
    .sort((a, b) => a.role.localeCompare(b.role));
}

/** As in "1 Ps + 2 Worker". */
export function shapeOf(spec: Spec): string {
  return rolesOf(spec)
    .map(({ role, replicas }) => `${replicas} ${role}`)
    .join(" + ");
}

export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  if (hours) return `${hours}h ${minutes % 60}m`;
  if (minutes) return `${minutes}m ${seconds % 60}s`;
  return seconds ? `${seconds}s` : "<1s";
}

export function size(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** Four digits of a metric's value. NaN and the infinities come as strings, and stay so. */
export function figure(value: number | string | null | undefined, digits = 4): string {
  if (typeof value !== "number") return value ?? "–";
  const rounded = Number(value.toPrecision(digits));
  const magnitude = Math.abs(rounded);
  const isExtreme = magnitude >= 1e6 || (magnitude > 0 && magnitude < 1e-3);
  return isExtreme && Number.isFinite(value) ? rounded.toExponential() : String(rounded);
}
