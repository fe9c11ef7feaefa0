// Short names for the API's messages. api_types.js generates their types.
import type { components } from "../../generated/api";

type Schemas = components["schemas"];

export type Attempt = Schemas["Attempt"];
export type Experiment = Schemas["Experiment"];
export type LogBatch = Schemas["StreamLogsResponse"];
export type Me = Schemas["Me"];
export type Parameter = Schemas["Parameter"];
export type Phase = Schemas["Phase"];
export type Provider = Schemas["SignIn"];
export type Queue = Schemas["Queue"];
export type QueuedJob = Schemas["QueuedJob"];
export type Reason = Schemas["Reason"];
export type Replica = Schemas["Replica"];
export type ResourceUse = Schemas["ResourceUse"];
export type Secret = Schemas["Secret"];
export type Series = Schemas["Series"];
export type Stack = Schemas["Stack"];
export type Sweep = Schemas["Sweep"];
export type Target = Schemas["Target"];
export type TargetLoad = Schemas["TargetLoad"];
export type Template = Schemas["Template"];
export type Trial = Schemas["Trial"];
export type UsageRow = Schemas["UsageRow"];
export type Webhook = Schemas["Webhook"];

/** `T` as the server returns it, with these of its messages always set. */
export type With<T, Keys extends keyof T> = T & { [Key in Keys]: NonNullable<T[Key]> };

export type Spec = With<Schemas["ExperimentSpec"], "meta">;
export type Status = Schemas["ExperimentStatus"];
/** An experiment that is stored, which has a spec and a status. */
export type StoredExperiment = Experiment & { spec: Spec; status: Status };
export type StoredSweep = With<Sweep, "status">;

/** Something wrong, or worth a warning, in a spec or in one of a template's parameters. */
export type Violation = Pick<Schemas["Violation"], "field" | "description"> &
  Partial<Schemas["Violation"] & Schemas["ParameterViolation"]>;

export const PHASES: Phase[] = [
  "PHASE_PENDING",
  "PHASE_RUNNING",
  "PHASE_RESTARTING",
  "PHASE_SUCCEEDED",
  "PHASE_FAILED",
  "PHASE_CANCELLED",
];

export function hasEnded({ phase }: { phase: Phase }): boolean {
  return phase === "PHASE_SUCCEEDED" || phase === "PHASE_FAILED" || phase === "PHASE_CANCELLED";
}
