import type { StoredExperiment } from "../api/types";
import { link } from "../router";
import { Badge, Tags } from "../ui/states";
import { Elapsed, Moment } from "../ui/time";
import { sentence, shapeOf } from "../words";

interface Props {
  experiments: StoredExperiment[];
  /** The ids that are ticked. */
  chosen: string[];
  onChoose: (ids: string[]) => void;
}

export function ExperimentTable({ experiments, chosen, onChoose }: Props) {
  const toggle = (id: string) =>
    onChoose(chosen.includes(id) ? chosen.filter((each) => each !== id) : [...chosen, id]);
  return (
    <table class="experiments">
      <thead>
        <tr>
          <th class="tick" aria-label="Compare" />
          <th>Name</th>
          <th class="phase">Phase</th>
          <th class="wide-only job">Job</th>
          <th class="wide-only created">Created</th>
          <th class="wide-only number duration">Duration</th>
        </tr>
      </thead>
      <tbody>
        {experiments.map(({ id, owner, createTime, spec, status }) => (
          <tr key={id}>
            <td class="tick">
              <input
                type="checkbox"
                aria-label={`Compare ${spec.meta.name}`}
                checked={chosen.includes(id)}
                onChange={() => toggle(id)}
              />
            </td>
            <td>
              <a class="name" href={link(`experiments/${id}`)}>
                {spec.meta.name}
              </a>
              <div class="row">
                <span class="help">{id}</span>
                <Tags {...spec.meta} />
              </div>
            </td>
            <td>
              <Badge state={status.phase} />
              {status.phase !== "PHASE_SUCCEEDED" && status.message && (
                <p class="help clipped" title={status.message}>
                  {sentence(status.message)}
                </p>
              )}
            </td>
            <td class="wide-only">
              {spec.meta.framework}
              <p class="help clipped" title={shapeOf(spec)}>
                {shapeOf(spec)}
              </p>
            </td>
            <td class="wide-only">
              <Moment time={createTime} />
              <p class="help clipped" title={`${owner} in ${spec.meta.namespace}`}>
                {owner} in {spec.meta.namespace}
              </p>
            </td>
            <td class="wide-only number">
              <Elapsed from={status.startTime} to={status.endTime} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
