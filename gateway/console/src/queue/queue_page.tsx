import { call } from "../api/client";
import { usePoll } from "../api/live";
import type { Queue, TargetLoad } from "../api/types";
import { amountText, parseResources, resourceTitle, sortedResources } from "../resources";
import { amend, parameter } from "../router";
import { isServerAdmin } from "../session/roles";
import { ActionButton } from "../ui/actions";
import { colourOf } from "../ui/colours";
import { Meter } from "../ui/meter";
import { Badge, Missing, Notice, Title } from "../ui/states";
import { sentence } from "../words";
import { QueueCard } from "./queue_card";
import { QueueSettings } from "./queue_settings";

const REFRESH_MS = 2000;
const FEW_JOBS = 10;
const MANY_JOBS = 1000;

interface Props {
  target: TargetLoad;
  queues: Queue[];
  reload: () => void;
}

/** For each resource, a bar of who holds how much of it. */
function Holdings({ target, queues }: Props) {
  const [capacity, held, outside] = [target.capacity, target.held, target.outside].map(
    parseResources,
  );
  const names = sortedResources([...(capacity?.keys() ?? []), ...(held?.keys() ?? [])]);
  return (
    <div class="gauges">
      {names
        .filter((name) => name !== "replicas" || capacity?.has(name))
        .map((name) => {
          const seen = queues.map((queue, place) => ({
            label: queue.namespace,
            amount: parseResources(queue.held).get(name) ?? 0,
            colour: colourOf(place),
          }));
          const [queued = 0, other = 0, total] = [held, outside, capacity].map((each) =>
            each?.get(name),
          );
          const unseen = queued - seen.reduce((sum, { amount }) => sum + amount, 0);
          const segments = [
            ...seen,
            { label: "other namespaces", amount: unseen, colour: "var(--muted)" },
            { label: "outside Slipway", amount: other, colour: "var(--edge)" },
          ].filter(({ amount }) => amount > 1e-6);
          return (
            <div key={name} class="card padded gauge">
              <div class="heading">
                <strong>{resourceTitle(name)}</strong>
                <span class="number">
                  {amountText(name, queued + other)}
                  <span class="muted">
                    {total === undefined ? " held" : ` of ${amountText(name, total)}`}
                  </span>
                </span>
              </div>
              <Meter total={Math.max(total ?? 0, queued + other)} segments={segments} />
              <ul class="row help">
                {segments.map(({ label, amount, colour }) => (
                  <li key={label}>
                    <span class="swatch" style={{ background: colour }} /> {label}{" "}
                    {amountText(name, amount)}
                  </li>
                ))}
              </ul>
            </div>
          );
        })}
    </div>
  );
}

function TargetSection(props: Props) {
  const { target, queues, reload } = props;
  const { name, paused, retired, message } = target;
  const isClosed = paused || retired;
  const route = isClosed ? "POST /v1/targets/{name}:resume" : "POST /v1/targets/{name}:pause";
  return (
    <section class="stack tight" aria-label={`Target ${name}`}>
      <div class="heading">
        <div class="row">
          <h2>Target {name}</h2>
          {paused && <Badge state="PAUSED" />}
          {retired && <Badge state="RETIRED" />}
        </div>
        {isServerAdmin() && (
          <div class="row">
            <QueueSettings target={name} onDone={reload} />
            <ActionButton
              icon={isClosed ? "play" : "pause"}
              label={isClosed ? "Resume the target" : "Pause the target"}
              action={() => call(route, { name }).then(reload)}
            />
          </div>
        )}
      </div>
      {message && <Notice tone="wary">{sentence(message)}</Notice>}
      <Holdings {...props} />
      {queues.map((queue, place) => (
        <QueueCard key={queue.namespace} queue={queue} colour={colourOf(place)} reload={reload} />
      ))}
      {!queues.length && (
        <p class="card padded muted">No job that you can see runs or waits here.</p>
      )}
    </section>
  );
}

export function QueuePage() {
  const jobLimit = parameter("all") ? MANY_JOBS : FEW_JOBS;
  const { value, error, reload } = usePoll(
    (signal) => call("GET /v1/queues", { jobLimit }, { signal }),
    REFRESH_MS,
    [jobLimit],
  );
  return (
    <>
      <div class="heading">
        <div>
          <Title text="Queue" />
          <p class="muted">Who holds what, and who waits and why.</p>
        </div>
        {jobLimit > FEW_JOBS && (
          <button type="button" onClick={() => amend({ all: "" })}>
            Show fewer jobs
          </button>
        )}
      </div>
      {!value && <Missing error={error} />}
      {value?.targets.map((target) => (
        <TargetSection
          key={target.name}
          target={target}
          queues={value.queues.filter((queue) => queue.target === target.name)}
          reload={reload}
        />
      ))}
    </>
  );
}
