import { escapeForYaml } from "../draft/yaml_text";
import { call } from "./client";
import type { StoredExperiment } from "./types";

export async function getExperiment(id: string, signal?: AbortSignal): Promise<StoredExperiment> {
  return (await call("GET /v1/experiments/{id}", { id }, { signal })) as StoredExperiment;
}

/** Each override is "path=value", as for `slipway update --set`. */
export function updateExperiment(id: string, overrides: string[]) {
  return call("PATCH /v1/experiments/{id}", { id, overrides });
}

export function override(path: string, value: unknown): string {
  return `${path}=${escapeForYaml(JSON.stringify(value ?? null))}`;
}

/** Makes a request safe to repeat. */
export function newRequestId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
