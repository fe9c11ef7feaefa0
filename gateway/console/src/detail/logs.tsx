import { useState } from "preact/hooks";
import { path } from "../api/client";
import { useTask } from "../api/live";
import { type Cursor, stream } from "../api/stream";
import type { Experiment, LogBatch } from "../api/types";
import { amend, parameter } from "../router";
import { save, useAction } from "../ui/actions";
import { Icon } from "../ui/icons";
import { Select } from "../ui/select";
import { Failure } from "../ui/states";
import { count, replicaName, rolesOf } from "../words";
import { LogBuffer, MAX_LINES } from "./log_buffer";
import { LogView } from "./log_view";

const REDRAW_MS = 100;
/** A followed log answers only when it has a line. One that has not failed by now is connected. */
const SILENCE_MS = 2000;

type Selection = { attempt: number; role: string; index: string };
type Props = { id: string; selection: Selection; replicas: number };

/** All of the selected log, which may be more than the page holds. */
async function download({ id, selection, replicas }: Props): Promise<void> {
  const parts: string[] = [];
  const single = replicas === 1;
  const unfinished = new Map<string, string>();
  for await (const batch of stream<LogBatch>(path`experiments/${id}/logs`, { query: selection })) {
    const replica = replicaName(batch);
    for (const { text, partial } of batch.lines) {
      const line = (unfinished.get(replica) ?? (single ? "" : `[${replica}] `)) + text;
      unfinished.delete(replica);
      if (partial) unfinished.set(replica, line);
      else parts.push(`${line}\n`);
    }
  }
  for (const line of unfinished.values()) parts.push(`${line}\n`);
  save(`${id}-attempt-${selection.attempt}.log`, [parts.join("")]);
}

function LogPane({ id, selection, replicas }: Props) {
  const [{ buffer, cursor }] = useState(() => ({ buffer: new LogBuffer(), cursor: {} as Cursor }));
  const tailLines = Math.ceil(MAX_LINES / replicas);
  const { value: ended, error } = useTask<boolean>(async (signal, show) => {
    const query = { ...selection, follow: true, tailLines };
    let timer = setTimeout(show, SILENCE_MS, false);
    let redrawDue = false;
    try {
      const batches = stream<LogBatch>(path`experiments/${id}/logs`, { query, signal }, cursor);
      for await (const batch of batches) {
        buffer.add(batch);
        if (redrawDue) continue;
        redrawDue = true;
        clearTimeout(timer);
        timer = setTimeout(() => {
          redrawDue = false;
          show(false);
        }, REDRAW_MS);
      }
      show(true);
    } finally {
      clearTimeout(timer);
    }
  }, []);

  const search = parameter("q");
  const literal = search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = search ? new RegExp(`(${literal})`, "i") : undefined;
  const all = buffer.lines;
  const lines = pattern ? all.filter((line) => pattern.test(line.text)) : all;
  const silence = ended ? "There was no output." : "Waiting for output…";
  return (
    <>
      <Failure error={error} />
      <LogView
        lines={lines}
        pattern={pattern}
        placeholder={all.length ? "No line matches." : silence}
      />
      <p id="log-count" class="help">
        {pattern && `${lines.length.toLocaleString("en")} of `}
        {count(all.length, "line")}
        {!ended && !error && ", live"}
        {(buffer.trimmed || buffer.longest >= tailLines) && ". Download the log for older ones."}
      </p>
    </>
  );
}

function numbered(amount: number, from: number, label: string): [string, string][] {
  return Array.from({ length: amount }, (_, at) => [`${at + from}`, `${label} ${at + from}`]);
}

export function Logs({ experiment: { id, spec, status } }: { experiment: Experiment }) {
  const { busy, error, run } = useAction();
  const latest = status.attempts.length;
  const selection = {
    attempt: Number(parameter("attempt")) || latest,
    role: parameter("role"),
    index: parameter("index"),
  };
  if (!latest) return <p class="loading">Waiting for the first attempt…</p>;
  const roles = rolesOf(spec);
  const counts = roles
    .filter(({ role }) => !selection.role || role === selection.role)
    .map(({ replicas }) => replicas);
  const replicas = selection.index ? counts.length : counts.reduce((a, b) => a + b, 0);
  return (
    <div class="stack tight">
      <search class="filters">
        <input
          type="search"
          name="q"
          aria-label="Search the log"
          placeholder="Search the log"
          value={parameter("q")}
          onInput={(event) => amend({ q: event.currentTarget.value })}
        />
        <Select
          name="attempt"
          aria-label="Attempt"
          value={parameter("attempt")}
          options={[["", `Latest attempt (${latest})`], ...numbered(latest, 1, "Attempt")]}
          onPick={(attempt) => amend({ attempt })}
        />
        <Select
          name="role"
          aria-label="Role"
          value={selection.role}
          options={[["", "All roles"], ...roles.map(({ role }): [string, string] => [role, role])]}
          onPick={(role) => amend({ role, index: "" })}
        />
        <Select
          name="index"
          aria-label="Index"
          value={selection.index}
          options={[["", "All indexes"], ...numbered(Math.max(0, ...counts), 0, "Index")]}
          onPick={(index) => amend({ index })}
        />
        <button
          type="button"
          disabled={busy}
          onClick={() => run(() => download({ id, selection, replicas }))}
        >
          <Icon name="download" />
          Download
        </button>
      </search>
      <Failure error={error} />
      <LogPane
        key={JSON.stringify(selection)}
        id={id}
        selection={selection}
        replicas={Math.max(replicas, 1)}
      />
    </div>
  );
}
