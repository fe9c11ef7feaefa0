import { call } from "../api/client";
import { updateExperiment } from "../api/experiments";
import type { Queue, QueuedJob } from "../api/types";
import { resourcesText } from "../resources";
import { amended, link, parameter } from "../router";
import { isServerAdmin, mayChange } from "../session/roles";
import { ActionButton } from "../ui/actions";
import { DialogButton, DialogField } from "../ui/dialog";
import { Badge, Facts } from "../ui/states";
import { Elapsed } from "../ui/time";
import { sentence } from "../words";
import { QueueSettings } from "./queue_settings";

interface JobProps {
  job: QueuedJob;
  queue: Queue;
  waits: boolean;
  reload: () => void;
}

function Priority({ job: { id, name, owner, priority }, queue, reload }: JobProps) {
  if (!mayChange(owner, queue.namespace)) return <>{priority}</>;
  const most = isServerAdmin() ? undefined : queue.maxPriority;
  return (
    <DialogButton
      icon="edit"
      look="quiet"
      label={String(priority)}
      name={`Change the priority of ${name}`}
      title={`Priority of ${name}`}
      answer="Save"
      action={(value) => updateExperiment(id, [`meta.priority=${value("priority")}`]).then(reload)}
    >
      <DialogField
        name="priority"
        label="Priority"
        help={`Higher goes first${most === undefined ? "" : `, up to ${most}`}. It restarts nothing.`}
        initial={priority}
        pattern="-?[0-9]+"
        required
      />
    </DialogButton>
  );
}

function JobRow(props: JobProps) {
  const { job, waits } = props;
  return (
    <tr>
      <td>
        <div class="row">
          <a class="name" href={link(`experiments/${job.id}`)}>
            {job.name}
          </a>
          <span class={`badge ${waits ? "wary" : "busy"}`}>
            {waits
              ? `Waiting${job.wait && job.wait.position !== "0" ? ` #${job.wait.position}` : ""}`
              : "Admitted"}
          </span>
          {job.borrowed && <span class="badge plain">Borrows</span>}
        </div>
        {waits && <p class="help">{sentence(job.message)}</p>}
      </td>
      <td class="wide-only clipped" title={job.owner}>
        {job.owner}
      </td>
      <td class="wide-only">{resourcesText(job.resources)}</td>
      <td class="wide-only number">
        <Elapsed from={job.since} to={null} />
      </td>
      <td class="number">
        <Priority {...props} />
      </td>
    </tr>
  );
}

export function QueueCard({
  queue,
  colour,
  reload,
}: {
  queue: Queue;
  colour: string;
  reload: () => void;
}) {
  const { namespace, target, paused, runningJobs, waitingJobs } = queue;
  const shown = runningJobs.length + waitingJobs.length;
  const hidden = Number(queue.runningCount) + Number(queue.waitingCount) - shown;
  const facts = {
    Holds: resourcesText(queue.held) || "Nothing",
    Borrows: resourcesText(queue.borrowed),
    "Waits for": resourcesText(queue.waiting),
    Guaranteed: resourcesText(queue.guaranteed),
    Limit: resourcesText(queue.limit),
    Weight: queue.weight,
    "Highest priority": queue.maxPriority?.toString(),
  };
  const row = (waits: boolean) => (job: QueuedJob) => (
    <JobRow key={job.id} job={job} queue={queue} waits={waits} reload={reload} />
  );
  return (
    <section class="card" aria-label={`Queue ${namespace}`}>
      <div class="padded stack tight">
        <div class="heading">
          <div class="row">
            <span class="swatch" style={{ background: colour }} />
            <h3>{namespace}</h3>
            <span class="muted">
              {queue.runningCount} admitted, {queue.waitingCount} waiting
            </span>
            {paused && <Badge state="PAUSED" />}
          </div>
          {isServerAdmin() && (
            <div class="row">
              <QueueSettings target={target} queue={queue} onDone={reload} />
              <ActionButton
                icon={paused ? "play" : "pause"}
                label={paused ? "Resume" : "Pause"}
                name={`${paused ? "Resume" : "Pause"} ${namespace}`}
                action={() =>
                  call("PATCH /v1/queues/{namespace}", { namespace, target, paused: !paused }).then(
                    reload,
                  )
                }
              />
            </div>
          )}
        </div>
        <Facts facts={facts} />
      </div>
      {shown > 0 && (
        <table class="queued">
          <thead>
            <tr>
              <th>Job</th>
              <th class="wide-only">Owner</th>
              <th class="wide-only">Requests</th>
              <th class="wide-only number">For</th>
              <th class="number">Priority</th>
            </tr>
          </thead>
          <tbody>
            {runningJobs.map(row(false))}
            {waitingJobs.map(row(true))}
          </tbody>
        </table>
      )}
      {hidden > 0 && (
        <p class="more muted">
          And {hidden.toLocaleString("en")} more.{" "}
          {!parameter("all") && <a href={amended({ all: 1 })}>Show them</a>}
        </p>
      )}
    </section>
  );
}
