import { useState } from "preact/hooks";
import { call } from "../api/client";
import { type Loaded, useLoad } from "../api/live";
import { type Attempt, hasEnded, type StoredExperiment } from "../api/types";
import { link } from "../router";
import { Badge, lookOf, Missing } from "../ui/states";
import { Elapsed, Moment, now } from "../ui/time";
import { reasonName, replicaName, sentence } from "../words";

const NOT_FAILURES = [
  "REASON_CANCELLED",
  "REASON_UPDATED",
  "REASON_REQUEUED",
  "REASON_STOPPED_EARLY",
  "REASON_TIME_LIMIT",
];

function stateOf({ reason, startTime, endTime }: Attempt): string {
  if (reasonName(reason)) return NOT_FAILURES.includes(reason) ? "STOPPED" : "FAILED";
  if (endTime) return "SUCCEEDED";
  return startTime ? "RUNNING" : "WAITING";
}

/** The attempt with its replicas, which a large experiment leaves out of its older ones. */
export function useFullAttempt(id: string, attempt: Attempt | undefined): Loaded<Attempt> {
  const firstNumber = attempt?.summarized ? attempt.number : undefined;
  const { value, error } = useLoad(
    async (signal) => {
      if (!firstNumber) return undefined;
      const fields = { id, firstNumber, pageSize: 1 };
      return (await call("GET /v1/experiments/{id}/attempts", fields, { signal })).attempts[0];
    },
    [id, firstNumber],
  );
  if (!firstNumber) return { value: attempt };
  return { value: value?.number === firstNumber ? value : undefined, error };
}

type Props = { experiment: StoredExperiment; attempt: Attempt };

/** The attempt's wait and its run, on the scale of the experiment's whole life. */
function Span({ experiment: { createTime, status }, attempt }: Props) {
  const first = Date.parse(createTime ?? "");
  const last = hasEnded(status) && status.endTime ? Date.parse(status.endTime) : now.value;
  const place = (time: string | null) =>
    time ? Math.min(100, (100 * (Date.parse(time) - first)) / Math.max(last - first, 1)) : 100;
  const between = (from: string | null, to: string | null) => ({
    left: `${place(from)}%`,
    right: `${100 - place(to)}%`,
  });
  const { startTime, endTime } = attempt;
  return (
    <span class="span" aria-hidden="true">
      <span class="waited" style={between(attempt.createTime, startTime ?? endTime)} />
      {startTime && (
        <span class={lookOf(stateOf(attempt))[0]} style={between(startTime, endTime)} />
      )}
    </span>
  );
}

function Replicas({ experiment, attempt: summary }: Props) {
  const { value: attempt, error } = useFullAttempt(experiment.id, summary);
  if (!attempt) return <Missing error={error} />;
  if (!attempt.replicas.length) return null;
  return (
    <table>
      <thead>
        <tr>
          <th>Replica</th>
          <th>State</th>
          <th class="wide-only">Where</th>
          <th class="number">Exit code</th>
          <th class="wide-only number">Duration</th>
        </tr>
      </thead>
      <tbody>
        {attempt.replicas.map((replica) => (
          <tr key={replicaName(replica)}>
            <td>
              <a
                title="Open its log"
                href={link(`experiments/${experiment.id}/logs`, {
                  attempt: attempt.number,
                  role: replica.role,
                  index: replica.index,
                })}
              >
                {replicaName(replica)}
              </a>
            </td>
            <td>
              <div class="row">
                <Badge state={replica.state} />
                <span class="help">{sentence(replica.message)}</span>
              </div>
            </td>
            <td class="wide-only muted">
              {[replica.pid ? `Process ${replica.pid}` : replica.pod, replica.node]
                .filter(Boolean)
                .join(" on ")}
            </td>
            <td class="number">{replica.exitCode ?? "–"}</td>
            <td class="wide-only number">
              <Elapsed from={replica.startTime} to={replica.endTime ?? attempt.endTime} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function AttemptEntry({ experiment, attempt }: Props) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? attempt === experiment.status.attempts.at(-1);
  const notes = [
    sentence(attempt.message) || reasonName(attempt.reason),
    ...Object.entries(attempt.grownMemory).map(([role, to]) => `${role} has grown to ${to}`),
  ];
  return (
    <li>
      <button type="button" class="attempt" aria-expanded={open} onClick={() => setChosen(!open)}>
        <strong>Attempt {attempt.number}</strong>
        <Badge state={stateOf(attempt)} />
        <Span experiment={experiment} attempt={attempt} />
        <span class="muted number wide-only">
          <Moment time={attempt.createTime} />
        </span>
        <span class="number">
          <Elapsed from={attempt.startTime ?? attempt.createTime} to={attempt.endTime} />
        </span>
      </button>
      {notes.some(Boolean) && <p class="help">{notes.filter(Boolean).join(". ")}</p>}
      {open && <Replicas experiment={experiment} attempt={attempt} />}
    </li>
  );
}

export function Attempts({ experiment }: { experiment: StoredExperiment }) {
  const { attempts } = experiment.status;
  if (!attempts.length) return null;
  return (
    <section class="stack tight">
      <h2>Attempts</h2>
      <ol class="card attempts">
        {attempts.map((attempt) => (
          <AttemptEntry key={attempt.number} experiment={experiment} attempt={attempt} />
        ))}
      </ol>
    </section>
  );
}
