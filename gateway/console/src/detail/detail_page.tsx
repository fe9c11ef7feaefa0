import { getExperiment } from "../api/experiments";
import { literal } from "../api/filter";
import { useTask } from "../api/live";
import type { StoredExperiment } from "../api/types";
import { watch } from "../api/watch";
import { Curves } from "../curves/curves";
import { Logs } from "../logs/logs";
import { link } from "../router";
import { Badge, Facts, MissingPage, Tags, Title } from "../ui/states";
import { Elapsed, Moment } from "../ui/time";
import { shapeOf } from "../words";
import { Attempts } from "./attempts";
import { Dependencies } from "./dependencies";
import { ExperimentActions } from "./experiment_actions";
import { Explanation } from "./explanation";
import { Outputs } from "./outputs";
import { ResourceUseView } from "./resource_use";
import { SpecView } from "./spec_view";
import { Stacks } from "./stacks";

type Props = { experiment: StoredExperiment };

/** It is watched after its end too, since it can still be relabelled, resumed or deleted. */
function useExperiment(id: string) {
  return useTask<StoredExperiment>(
    (signal, show) =>
      watch(`id = ${literal(id)}`, signal, async () => {
        const experiment = await getExperiment(id, signal);
        show(experiment);
        return Boolean(experiment.status.wait);
      }),
    [id],
  );
}

function ExperimentFacts({ experiment }: Props) {
  const { id, spec, owner, createTime, status, sweepId, trial, resumedFrom } = experiment;
  const other = (each: string) => each && <a href={link(`experiments/${each}`)}>{each}</a>;
  const facts = {
    Job: `${spec.meta.framework}, ${shapeOf(spec)}`,
    Duration: <Elapsed from={status.startTime} to={status.endTime} />,
    Created: <Moment time={createTime} />,
    Owner: owner,
    Namespace: spec.meta.namespace,
    Target: experiment.target,
    Priority: spec.meta.priority,
    Share: status.borrowed && "Borrowed",
    Sweep: sweepId && <a href={link(`sweeps/${sweepId}`)}>Trial {trial}</a>,
    "Resumed from": other(resumedFrom),
    "Resumed as": other(status.resumedAs),
    Commit: status.codeCommit.slice(0, 12),
    Id: id,
  };
  return <Facts facts={facts} />;
}

function Overview({ experiment }: Props) {
  const { id, status } = experiment;
  return (
    <>
      <Dependencies dependencies={status.dependencies} />
      <Curves ids={[id]} revision={status.phase} />
      <Attempts experiment={experiment} />
      <Facts facts={{ Directory: status.workingDirectory, Files: status.jobDirectory }} />
    </>
  );
}

const TABS = [
  { segment: "", label: "Overview", View: Overview },
  { segment: "logs", label: "Logs", View: Logs },
  { segment: "resources", label: "Resources", View: ResourceUseView },
  { segment: "stacks", label: "Stacks", View: Stacks },
  { segment: "outputs", label: "Outputs", View: Outputs },
  { segment: "spec", label: "Spec", View: ({ experiment }: Props) => <SpecView {...experiment} /> },
];

export function DetailPage({ id, tab }: { id: string; tab: string }) {
  const { value: experiment, error } = useExperiment(id);
  if (!experiment) return <MissingPage subject="experiment" error={error} />;
  const View = TABS.find(({ segment }) => segment === tab)?.View ?? Overview;
  return (
    <>
      <div class="heading">
        <div class="row">
          <Title text={experiment.spec.meta.name} />
          <span id="phase" role="status">
            <Badge state={experiment.status.phase} />
          </span>
          <Tags {...experiment.spec.meta} />
        </div>
        <ExperimentActions experiment={experiment} />
      </div>
      <Explanation experiment={experiment} brief={View !== Overview} />
      <ExperimentFacts experiment={experiment} />
      <nav class="tabs ruled" aria-label="Experiment">
        {TABS.map((each) => (
          <a
            key={each.segment}
            href={link(`experiments/${id}/${each.segment}`)}
            aria-current={each.View === View}
          >
            {each.label}
          </a>
        ))}
      </nav>
      <View experiment={experiment} />
    </>
  );
}
