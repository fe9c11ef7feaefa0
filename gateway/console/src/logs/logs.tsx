import { useLayoutEffect, useRef } from "preact/hooks";
import type { Attempt, Spec, StoredExperiment } from "../api/types";
import { useFullAttempt } from "../detail/attempts";
import { amend, parameter } from "../router";
import { ActionButton, save } from "../ui/actions";
import { Select } from "../ui/select";
import { Missing, Notice } from "../ui/states";
import { rolesOf } from "../words";
import { LogPane } from "./log_pane";
import { logFile } from "./log_source";

/** Each replica that is shown takes a terminal. */
const MAX_REPLICAS = 128;

function numbered(amount: number, from: number, label: string): [string, string][] {
  return Array.from({ length: amount }, (_, at) => [`${at + from}`, `${label} ${at + from}`]);
}

/** Role to its number of replicas. An update may have changed the spec's since the attempt. */
function countsOf({ replicas }: Attempt, spec: Spec): Map<string, number> {
  if (!replicas.length) return new Map(rolesOf(spec).map((each) => [each.role, each.replicas]));
  const counts = new Map<string, number>();
  for (const { role, index } of replicas)
    counts.set(role, Math.max(counts.get(role) ?? 0, index + 1));
  return counts;
}

function AttemptLog({ experiment, attempt }: { experiment: StoredExperiment; attempt: Attempt }) {
  const { id, spec, status } = experiment;
  const counts = countsOf(attempt, spec);
  const role = parameter("role");
  const ofRole = [...counts].flatMap(([each, amount]) =>
    !role || each.toLowerCase() === role.toLowerCase() ? [amount] : [],
  );
  const all = ofRole.reduce((a, b) => a + b, 0);
  const index = parameter("index") || (all > MAX_REPLICAS ? "0" : "");
  const replicas = index ? ofRole.filter((amount) => amount > Number(index)).length : all;
  const selection = { id, attempt: attempt.number, role, index: index ? Number(index) : undefined };
  const latest = status.attempts.length;
  const indexes = numbered(Math.max(0, ...ofRole), 0, "Index");
  const download = async () =>
    save(`${id}-attempt-${attempt.number}.log`, await logFile(selection, replicas > 1));
  return (
    <>
      <div class="filters">
        <Select
          name="attempt"
          aria-label="Attempt"
          value={String(attempt.number)}
          options={numbered(latest, 1, "Attempt").map(([value, text]) => [
            value,
            `${text} of ${latest}`,
          ])}
          onPick={(attempt) => amend({ attempt, role: "", index: "" })}
        />
        <Select
          name="role"
          aria-label="Role"
          value={role}
          options={[
            ["", "All roles"],
            ...[...counts.keys()].map((each): [string, string] => [each, each]),
          ]}
          onPick={(role) => amend({ role, index: "" })}
        />
        <Select
          name="index"
          aria-label="Index"
          value={index}
          options={all > MAX_REPLICAS ? indexes : [["", "All indexes"], ...indexes]}
          onPick={(index) => amend({ index })}
        />
        <ActionButton icon="download" label="Download" action={download} />
      </div>
      <LogPane
        key={JSON.stringify(selection)}
        selection={selection}
        replicas={Math.max(replicas, 1)}
        ended={Boolean(attempt.endTime)}
      />
    </>
  );
}

export function Logs({ experiment }: { experiment: StoredExperiment }) {
  const { attempts } = experiment.status;
  // The attempt that was the latest when the tab was opened: a retry must not take its crash away.
  const opened = useRef(0);
  opened.current ||= attempts.length;
  const number = Number(parameter("attempt")) || opened.current;
  const { value: attempt, error } = useFullAttempt(experiment.id, attempts[number - 1]);
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const { top = 0 } = element.current?.getBoundingClientRect() ?? {};
    if (attempt && top > 0.6 * innerHeight) element.current?.scrollIntoView({ block: "nearest" });
  }, [Boolean(attempt)]);
  if (!attempts[number - 1]) return <p class="loading">Attempt {number || 1} has not begun.</p>;
  if (!attempt) return <Missing error={error} />;
  return (
    <div ref={element} class="logs">
      {attempts.length > Math.max(opened.current, number) && (
        <Notice tone="busy">
          <div class="heading">
            <p>Attempt {attempts.length} has begun since.</p>
            <button type="button" onClick={() => amend({ attempt: attempts.length })}>
              Show its log
            </button>
          </div>
        </Notice>
      )}
      <AttemptLog experiment={experiment} attempt={attempt} />
    </div>
  );
}
