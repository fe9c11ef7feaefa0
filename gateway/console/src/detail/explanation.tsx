import type { Status, StoredExperiment } from "../api/types";
import { TerminalText } from "../logs/terminal_text";
import { link } from "../router";
import { lookOf } from "../ui/states";
import { now } from "../ui/time";
import { duration, reasonName, replicaName, sentence, stateName } from "../words";
import { StackList } from "./stacks";

function headline({ phase, reason }: Status): string {
  if (phase === "PHASE_PENDING") return "Waiting to start";
  return reasonName(reason) || stateName(phase);
}

function Countdown({ to }: { to: string }) {
  return <p>The next attempt begins in {duration(Date.parse(to) - now.value)}.</p>;
}

interface Props {
  experiment: StoredExperiment;
  /** Leaves out the log's lines and the stacks. */
  brief: boolean;
}

/** Why the experiment waits, restarts or has failed, or what to know of its success. */
export function Explanation({ experiment: { id, status }, brief }: Props) {
  const { phase, message, reason, retryTime } = status;
  if ((phase === "PHASE_SUCCEEDED" || phase === "PHASE_RUNNING") && !message) return null;
  // The attempt that the reason is about. While restarting, a newer one may be waiting.
  const attempt = status.attempts.findLast((each) => each.endTime);
  const cause = attempt?.reason === reason && !brief ? attempt.cause : null;
  return (
    <section id="explanation" class={`notice ${lookOf(phase)[0]}`} aria-live="polite">
      <h2>{headline(status)}</h2>
      {message && <p>{sentence(message)}</p>}
      {status.wait && !brief && <a href={link("queue")}>See the queue</a>}
      {retryTime && <Countdown to={retryTime} />}
      {cause && cause.lastLogLines.length > 0 && (
        <>
          <TerminalText lines={cause.lastLogLines} />
          <a
            href={link(`experiments/${id}/logs`, {
              attempt: attempt?.number,
              role: cause.role,
              index: cause.index,
            })}
          >
            Open the log of {replicaName(cause)}
          </a>
        </>
      )}
      {cause && cause.stacks.length > 0 && (
        <details>
          <summary>Where its processes stood</summary>
          <StackList stacks={cause.stacks} />
        </details>
      )}
    </section>
  );
}
