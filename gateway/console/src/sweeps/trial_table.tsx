import { useState } from "preact/hooks";
import type { StoredSweep, Trial } from "../api/types";
import { link } from "../router";
import { Icon } from "../ui/icons";
import { Badge } from "../ui/states";
import { figure, sentence } from "../words";
import { byParameter, parameterText } from "./trials";

const FIRST_ROWS = 50;

interface Props {
  sweep: StoredSweep;
  /** The best first. */
  trials: Trial[];
  names: string[];
  /** The numbers of the trials whose curves are shown. */
  ticked: number[];
  onTick: (number: number) => void;
}

export function TrialTable({ sweep: { goal, status }, trials, names, ticked, onTick }: Props) {
  // No parameter's name has a space.
  const [order, setOrder] = useState({ column: goal ? " goal" : " number", reversed: false });
  const [limit, setLimit] = useState(FIRST_ROWS);
  const { column, reversed } = order;
  const byNumber = trials.toSorted((a, b) => a.number - b.number);
  const sorted = { " goal": trials, " number": byNumber }[column] ?? byParameter(trials, column);
  const heading = (key: string, title: string, style?: string) => (
    <th
      key={key}
      class={style}
      aria-sort={key !== column ? undefined : reversed ? "descending" : "ascending"}
    >
      <button
        type="button"
        class="sort"
        onClick={() => setOrder({ column: key, reversed: key === column && !reversed })}
      >
        {title}
        {key === column && <Icon name={reversed ? "up" : "down"} />}
      </button>
    </th>
  );
  return (
    <div class="card scrolls">
      <table id="trials">
        <thead>
          <tr>
            <th class="tick" aria-label="Show its curves" />
            {heading(" number", "Trial")}
            {names.map((name) => heading(name, name))}
            {goal && heading(" goal", goal.metric, "number")}
            {goal && <th class="number">At step</th>}
            <th>State</th>
          </tr>
        </thead>
        <tbody>
          {(reversed ? sorted.toReversed() : sorted).slice(0, limit).map((trial) => (
            <tr key={trial.number}>
              <td class="tick">
                <input
                  type="checkbox"
                  aria-label={`Show the curves of trial ${trial.number}`}
                  checked={ticked.includes(trial.number)}
                  onChange={() => onTick(trial.number)}
                />
              </td>
              <td>
                <a class="name" href={link(`experiments/${trial.experimentId}`)}>
                  #{trial.number}
                </a>{" "}
                {trial.number === status.best?.number && <span class="badge good">Best</span>}
              </td>
              {names.map((name) => (
                <td key={name} title={trial.parameters[name]}>
                  {parameterText(trial.parameters[name])}
                </td>
              ))}
              {goal && (
                <td class={typeof trial.value === "string" ? "number not-finite" : "number"}>
                  {figure(trial.value)}
                </td>
              )}
              {goal && <td class="number muted">{trial.step?.toLocaleString("en") ?? "–"}</td>}
              <td title={sentence(trial.message)}>
                <Badge state={trial.state} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {trials.length > limit && (
        <p class="more">
          <button type="button" class="link" onClick={() => setLimit(limit * 10)}>
            Show more of the {trials.length.toLocaleString("en")}
          </button>
        </p>
      )}
    </div>
  );
}
