import { useRef } from "preact/hooks";
import { allPages, call } from "../api/client";
import { usePoll } from "../api/live";
import { hasEnded, type Spec, type StoredSweep, type Trial } from "../api/types";
import { Curves } from "../curves/curves";
import { SpecView } from "../detail/spec_view";
import { amend, go, link, parameter } from "../router";
import { mayChange } from "../session/roles";
import { ActionButton, save } from "../ui/actions";
import { DeleteButton, DialogButton } from "../ui/dialog";
import { Badge, Facts, lookOf, MissingPage, Notice, Title } from "../ui/states";
import { Elapsed, Moment } from "../ui/time";
import { figure, sentence } from "../words";
import { ParallelCoordinates } from "./parallel_coordinates";
import { Progress } from "./progress";
import { TrialTable } from "./trial_table";
import { ranked, trialLabel } from "./trials";

const REFRESH_MS = 2000;
const USUAL_CURVES = 8;

async function loadSweep(
  id: string,
  known: { sweep?: StoredSweep; trials: Trial[] },
  signal: AbortSignal,
) {
  // In this order, so that the trials of a sweep that has ended are final.
  const sweep = (await call("GET /v1/sweeps/{id}", { id }, { signal })) as StoredSweep;
  if (!known.sweep || !hasEnded(known.sweep.status)) {
    known.trials = await allPages(
      (pageToken) => call("GET /v1/sweeps/{id}/trials", { id, pageToken }, { signal }),
      (page) => page.trials,
    );
  }
  known.sweep = sweep;
  return { sweep, trials: ranked(known.trials, sweep.goal) };
}

async function saveCsv(id: string): Promise<void> {
  const parts = await allPages(
    (pageToken) => call("GET /v1/sweeps/{id}/trials", { id, pageToken, csv: true }),
    (page) => [page.csv],
  );
  save(`${id}.csv`, parts);
}

function SweepActions({ sweep, reload }: { sweep: StoredSweep; reload: () => void }) {
  const { id, owner, namespace, status } = sweep;
  const changeable = mayChange(owner, namespace);
  return (
    <div id="actions" class="row">
      <ActionButton icon="download" label="Download CSV" action={() => saveCsv(id)} />
      {changeable && !hasEnded(status) && (
        <DialogButton
          icon="stop"
          label="Cancel"
          title="Cancel this sweep?"
          answer="Stop its trials"
          danger
          action={() => call("POST /v1/sweeps/{id}:cancel", { id }).then(reload)}
        >
          <p class="muted">No more trials start, and those that are unfinished are cancelled.</p>
        </DialogButton>
      )}
      {changeable && hasEnded(status) && (
        <DeleteButton
          kind="sweep"
          action={() => call("DELETE /v1/sweeps/{id}", { id }).then(() => go(link("sweeps")))}
        >
          <p class="muted">Its table of results is removed. Its experiments stay.</p>
        </DeleteButton>
      )}
    </div>
  );
}

function Results({ sweep, trials }: { sweep: StoredSweep; trials: Trial[] }) {
  const names = Object.keys(sweep.spec?.sweep?.parameters ?? {}).sort();
  const usual = trials
    .filter(({ state }) => state !== "TRIAL_STATE_PENDING")
    .slice(0, USUAL_CURVES);
  const isChosen = Boolean(parameter("trials"));
  const ticked = isChosen
    ? parameter("trials").split(",").map(Number)
    : usual.map(({ number }) => number);
  // In order of number, so that a change of rank changes no colour.
  const shown = trials
    .filter(({ number }) => ticked.includes(number))
    .sort((a, b) => a.number - b.number);
  const tick = (number: number) => {
    const next = ticked.includes(number)
      ? ticked.filter((each) => each !== number)
      : [...ticked, number];
    amend({ trials: next.join() || "0" });
  };
  if (!trials.length) return <p class="loading">No trial has been created.</p>;
  return (
    <>
      <section class="stack tight">
        <h2>Trials</h2>
        <TrialTable sweep={sweep} trials={trials} names={names} ticked={ticked} onTick={tick} />
      </section>
      <section class="stack tight">
        <h2>Parameters and results</h2>
        <ParallelCoordinates sweep={sweep} trials={trials} names={names} />
      </section>
      {shown.length > 0 && (
        <section class="stack tight">
          <h2>Curves of the ticked trials</h2>
          <Curves
            ids={shown.map(({ experimentId }) => experimentId)}
            labels={Object.fromEntries(
              shown.map((each) => [each.experimentId, trialLabel(each, names)]),
            )}
            first={sweep.goal?.metric}
            compares
          />
        </section>
      )}
    </>
  );
}

export function SweepPage({ id }: { id: string }) {
  const known = useRef({ trials: [] }).current;
  const { value, error, reload } = usePoll((signal) => loadSweep(id, known, signal), REFRESH_MS, [
    id,
  ]);
  if (!value) return <MissingPage subject="sweep" error={error} />;
  const { sweep, trials } = value;
  const { goal, spec, status } = sweep;
  const { best } = status;
  const facts = {
    Best: best && (
      <a href={link(`experiments/${best.experimentId}`)}>
        Trial {best.number}, at {figure(best.value)}
      </a>
    ),
    Goal: goal && `${sentence(goal.direction)} ${goal.metric}`,
    Method: sentence(spec?.sweep?.method ?? ""),
    Duration: <Elapsed from={sweep.createTime} to={status.endTime} />,
    Created: <Moment time={sweep.createTime} />,
    Owner: sweep.owner,
    Namespace: sweep.namespace,
    Id: id,
  };
  return (
    <>
      <div class="heading">
        <div class="row">
          <Title text={sweep.name} />
          <span id="phase" role="status">
            <Badge state={status.phase} />
          </span>
        </div>
        <SweepActions sweep={sweep} reload={reload} />
      </div>
      {status.message && status.phase !== "PHASE_SUCCEEDED" && (
        <Notice tone={lookOf(status.phase)[0]}>{sentence(status.message)}</Notice>
      )}
      <Facts facts={facts} />
      <Progress status={status} />
      <Results sweep={sweep} trials={trials} />
      {spec && (
        <details>
          <summary>Spec</summary>
          <div class="stack tight">
            <SpecView id={id} spec={spec as Spec} warnings={sweep.warnings} />
          </div>
        </details>
      )}
    </>
  );
}
