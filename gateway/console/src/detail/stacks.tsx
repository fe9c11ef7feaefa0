import { useState } from "preact/hooks";
import { call } from "../api/client";
import type { Answer } from "../api/routes";
import type { Stack, StoredExperiment } from "../api/types";
import { useAction } from "../ui/actions";
import { Icon } from "../ui/icons";
import { Empty, Failure, Notice } from "../ui/states";
import { Moment } from "../ui/time";
import { sentence } from "../words";

const ROUTE = "GET /v1/experiments/{id}/stacks";
const TIMEOUT_MS = 60_000;

function StackEntry({ stack: { processes, count, frames, differs } }: { stack: Stack }) {
  return (
    <li class="stack tight">
      <div class="row">
        <strong>{processes.join(", ")}</strong>
        {count > processes.length && <span class="muted">and {count - processes.length} more</span>}
        {differs && <span class="badge wary">Differs from the rest</span>}
      </div>
      <pre>{frames.join("\n")}</pre>
    </li>
  );
}

/** Each stack has its innermost frame first. */
export function StackList({ stacks }: { stacks: Stack[] }) {
  const list = (some: Stack[]) => (
    <ul class="card rows stacks">
      {some.map((stack) => (
        <StackEntry key={[...stack.processes, ...stack.frames].join()} stack={stack} />
      ))}
    </ul>
  );
  const main = stacks.filter(({ auxiliary }) => !auxiliary);
  const others = stacks.filter(({ auxiliary }) => auxiliary);
  return (
    <div class="stack tight">
      {main.length > 0 && list(main)}
      {others.length > 0 && (
        <details open={!main.length}>
          <summary>Other threads, launchers and helpers ({others.length})</summary>
          {list(others)}
        </details>
      )}
    </div>
  );
}

/** Stacks are taken only when asked for, since that interrupts the job for a moment. */
export function Stacks({ experiment: { id, status } }: { experiment: StoredExperiment }) {
  const [report, setReport] = useState<Answer<typeof ROUTE> & { time: string }>();
  const { busy, error, run } = useAction();
  const take = async () => {
    const taken = await call(ROUTE, { id }, { timeoutMs: TIMEOUT_MS });
    setReport({ ...taken, time: new Date().toISOString() });
  };
  const isRunning = status.attempts
    .at(-1)
    ?.replicas.some(({ state }) => state === "REPLICA_STATE_RUNNING");
  const button = isRunning && (
    <button
      type="button"
      class={report ? undefined : "primary"}
      disabled={busy}
      onClick={() => run(take)}
    >
      <Icon name="again" />
      {report ? "Take them again" : "Take the stacks"}
    </button>
  );
  const stalled = status.attempts.findLast(({ cause }) => cause?.stacks.length);
  return (
    <>
      <Failure error={error} />
      {report ? (
        <>
          <div class="heading">
            <p class="muted">
              Taken <Moment time={report.time} />. The innermost frame comes first.
            </p>
            {button}
          </div>
          {report.summary && <Notice tone="wary">{sentence(report.summary)}</Notice>}
          {report.warnings.map((warning) => (
            <Notice key={warning} tone="plain">
              {sentence(warning)}
            </Notice>
          ))}
          <StackList stacks={report.stacks} />
        </>
      ) : (
        (isRunning || !stalled) && (
          <Empty
            icon="single"
            title={isRunning ? "Where is the job now?" : "No replica is running"}
          >
            <p>
              The Python stacks of a running job show what each rank is doing, and which one hangs.
            </p>
            {button}
          </Empty>
        )
      )}
      {stalled?.cause && (
        <section class="stack tight">
          <h2>When attempt {stalled.number} stalled</h2>
          <StackList stacks={stalled.cause.stacks} />
        </section>
      )}
    </>
  );
}
