import type { Spec, StoredExperiment } from "../api/types";
import type { Review } from "../draft/review";
import { resourcesText } from "../resources";
import { count, rolesOf } from "../words";

function commandOf(spec: Spec, role: string): string {
  const task = spec.spec[role];
  const source = task?.cmd || task?.command.length ? task : spec.meta;
  const args = task?.args.length ? task.args : source.args;
  const quoted = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word));
  return source.cmd || [...source.command, ...args].map(quoted).join(" ");
}

function trialsOf({ method, trials, parameters }: NonNullable<Spec["sweep"]>): number {
  if (method === "random") return trials ?? 0;
  return Object.values(parameters).reduce((product, { values }) => product * values.length, 1);
}

/** The job as the server understood the draft. */
export function Summary({ reviewed, original }: { reviewed: Review; original?: StoredExperiment }) {
  const { spec, targets } = reviewed;
  if (!spec) return <p class="muted">This shows once the job is complete and valid.</p>;
  return (
    <ul id="summary" class="summary">
      {spec.sweep && (
        <li>
          <strong>{count(trialsOf(spec.sweep), "trial")}, each of</strong>
          {original && (
            <span class="help">
              Trials do not inherit the original's git credentials, directory or environment.
            </span>
          )}
        </li>
      )}
      {rolesOf(spec).map(({ role, replicas, resources }) => (
        <li key={role}>
          <strong>
            {replicas} × {role}
          </strong>
          <span class="help">{resourcesText(resources) || "No resources reserved"}</span>
          {commandOf(spec, role) && <pre>{commandOf(spec, role)}</pre>}
        </li>
      ))}
      <li class="help">
        In {spec.meta.namespace}
        {targets.length > 1 && `, on ${spec.meta.target || targets[0]?.name}`}
      </li>
    </ul>
  );
}
