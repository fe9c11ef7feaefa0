import { Code, call, hasCode, path } from "../api/client";
import { useTask, watch } from "../api/live";
import { type Experiment, hasEnded } from "../api/types";
import { Curves } from "../curves/curves";
import { go, link } from "../router";
import { toYaml } from "../spec_text";
import { Confirm, save } from "../ui/actions";
import { Icon } from "../ui/icons";
import { Badge, Empty, Findings, Missing, Tags, Title } from "../ui/states";
import { Elapsed, Moment } from "../ui/time";
import { shapeOf } from "../words";
import { Attempts } from "./attempts";
import { Explanation } from "./explanation";
import { Logs } from "./logs";
import { Outputs } from "./outputs";

type Props = { experiment: Experiment };

function useExperiment(id: string) {
  return useTask<Experiment>(
    async (signal, show) => {
      const get = async () => {
        const experiment = await call<Experiment>(path`experiments/${id}`, { signal });
        show(experiment);
        return experiment.status;
      };
      const status = await get();
      if (hasEnded(status)) return;
      const refresh = async () => (await get()).sequence;
      await watch({ experimentId: id }, status.sequence, signal, refresh);
    },
    [id],
  );
}

function Actions({ experiment: { id, status } }: Props) {
  return (
    <div class="row">
      <a class="button" href={link(`clone/${id}`)}>
        <Icon name="copy" />
        Clone
      </a>
      {!hasEnded(status) && (
        <Confirm
          icon="stop"
          label="Cancel"
          question="Cancel this experiment?"
          answer="Stop the job"
          action={() => call(path`experiments/${id}:cancel`, { body: {} })}
        >
          Its job is stopped. Its record, logs and outputs stay.
        </Confirm>
      )}
      <Confirm
        icon="trash"
        label="Delete"
        question="Delete this experiment?"
        answer="Delete for good"
        action={() => call(path`experiments/${id}`, { method: "DELETE" }).then(() => go(link("")))}
      >
        Its job is stopped, and its record, logs and curves are removed. Its files on the storage
        stay.
      </Confirm>
    </div>
  );
}

function Facts({ experiment: { id, spec, owner, createTime, status } }: Props) {
  const facts = {
    Job: `${spec.meta.framework}, ${shapeOf(spec)}`,
    Duration: <Elapsed from={status.startTime} to={status.endTime} />,
    Created: <Moment time={createTime} />,
    Owner: owner,
    Namespace: spec.meta.namespace,
    Target: spec.meta.target,
    Commit: status.codeCommit.slice(0, 12),
    Directory: status.workingDirectory,
    Files: status.jobDirectory,
    Id: id,
  };
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

function Overview({ experiment }: Props) {
  return (
    <>
      <Curves ids={[experiment.id]} revision={experiment.status.phase} />
      <Attempts experiment={experiment} />
    </>
  );
}

function SpecView({ experiment: { id, spec, template, warnings } }: Props) {
  const text = toYaml(spec);
  return (
    <>
      <Findings tone="wary" findings={warnings} />
      <div class="heading">
        <p class="muted">
          As it was accepted, with its defaults.
          {template && ` Made from the template ${template.name}, revision ${template.revision}.`}
        </p>
        <button type="button" onClick={() => save(`${id}.yaml`, [text])}>
          <Icon name="download" />
          Download
        </button>
      </div>
      <pre class="card padded">{text}</pre>
    </>
  );
}

const TABS = [
  { segment: "", label: "Overview", View: Overview },
  { segment: "logs", label: "Logs", View: Logs },
  { segment: "outputs", label: "Outputs", View: Outputs },
  { segment: "spec", label: "Spec", View: SpecView },
];

export function DetailPage({ id, tab }: { id: string; tab: string }) {
  const { value: experiment, error } = useExperiment(id);
  if (hasCode(error, Code.notFound)) {
    return (
      <Empty icon="file" title="There is no such experiment">
        <p>It may have been deleted, or be in a namespace that you cannot see.</p>
        <a href={link("")}>All experiments</a>
      </Empty>
    );
  }
  if (!experiment) return <Missing error={error} />;
  const View = TABS.find(({ segment }) => segment === tab)?.View ?? Overview;
  return (
    <>
      <div class="heading">
        <div class="row">
          <Title text={experiment.spec.meta.name} />
          <span id="phase" role="status">
            <Badge state={experiment.status.phase} />
          </span>
          <Tags tags={experiment.spec.meta.tags} />
        </div>
        <Actions experiment={experiment} />
      </div>
      <Explanation experiment={experiment} />
      <Facts experiment={experiment} />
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
