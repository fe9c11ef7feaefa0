// The parts of proto/slipway/v1 that the console reads, in their JSON form.

export const PHASES = [
  "PHASE_PENDING",
  "PHASE_RUNNING",
  "PHASE_RESTARTING",
  "PHASE_SUCCEEDED",
  "PHASE_FAILED",
  "PHASE_CANCELLED",
] as const;
export type Phase = (typeof PHASES)[number];
export type Params = Record<string, string>;
type Time = string | null;

export interface Spec {
  meta: { name: string; namespace: string; framework: string; tags: string[]; target: string };
  spec: Record<string, { replicas?: number; resources: string }>;
  storage: object | null;
}

export interface Replica {
  role: string;
  index: number;
  state: string;
  exitCode?: number;
  message: string;
  startTime: Time;
  endTime: Time;
  pod: string;
  node: string;
  pid: number;
}

export interface Attempt {
  number: number;
  reason: string;
  message: string;
  replicas: Replica[];
  createTime: Time;
  startTime: Time;
  endTime: Time;
  cause: { role: string; index: number; exitCode?: number; lastLogLines: string[] } | null;
  grownMemory: Record<string, string>;
}

export interface Status {
  phase: Phase;
  reason: string;
  message: string;
  attempts: Attempt[];
  startTime: Time;
  endTime: Time;
  retryTime: Time;
  sequence: string;
  codeCommit: string;
  workingDirectory: string;
  jobDirectory: string;
}

export interface Violation {
  field: string;
  description: string;
  parameter?: string;
  line?: number;
}

export interface Verdict {
  spec: Spec | null;
  violations: Violation[];
  warnings: Violation[];
}

export interface Experiment {
  id: string;
  spec: Spec;
  owner: string;
  createTime: string;
  status: Status;
  warnings: Violation[];
  template: { name: string; revision: number; params: Params } | null;
}

export interface ExperimentPage {
  experiments: Experiment[];
  nextPageToken: string;
  sequence: string;
}

export interface LogBatch {
  role: string;
  index: number;
  lines: { time: Time; text: string; partial: boolean }[];
  droppedBytes: string;
  dropReason: string;
}

export interface Metrics {
  /** A value that is not finite comes as a string, such as "NaN". */
  series: { name: string; steps: number[]; values: (number | string)[] }[];
  warnings: string[];
}

export interface OutputPage {
  outputs: { path: string; size: string; updateTime: Time }[];
  nextPageToken: string;
  location: string;
}

export interface Target {
  name: string;
  backend: string;
  presets: { name: string; title: string; resources: string }[];
  outage: string;
}

export interface Parameter {
  name: string;
  title: string;
  help: string;
  type: string;
  default: string;
  required: boolean;
  choices: { value: string; title: string }[];
  section: string;
  advanced: boolean;
  example: string;
}

export interface Template {
  name: string;
  title: string;
  description: string;
  group: string;
  parameters: Parameter[];
  revision: number;
  builtIn: boolean;
  owner: string;
}

/** A filled-in template, as PreviewTemplate and SubmitTemplate take it. */
export interface Form {
  name: string;
  params: Params;
  experimentName: string;
  namespace: string;
  tags: string[];
  target: string;
}

export function hasEnded({ phase }: Status): boolean {
  return phase === "PHASE_SUCCEEDED" || phase === "PHASE_FAILED" || phase === "PHASE_CANCELLED";
}

export interface Me {
  user: string;
  /** Namespace, or "*" for all, to role. */
  roles: Record<string, string>;
}

/** The server's OIDC provider. The fields are empty if it has none. */
export interface Provider {
  issuer: string;
  clientId: string;
  scopes: string[];
  useAccessToken: boolean;
  authorizationEndpoint: string;
  tokenEndpoint: string;
}
