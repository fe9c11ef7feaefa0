import { useState } from "preact/hooks";
import { Code, call, hasCode, path } from "../api/client";
import { pause, useTask } from "../api/live";
import { type Experiment, hasEnded, type Metrics } from "../api/types";
import { Missing, Notice } from "../ui/states";
import { sentence } from "../words";
import { Chart, type Curve } from "./chart";

const REFRESH_MS = 2000;
const MAX_CHARTS = 32;

interface Run extends Metrics {
  id: string;
  name: string;
  /** Its series will not change any more. */
  final: boolean;
}

async function fetchRun(id: string, signal: AbortSignal): Promise<Run> {
  try {
    // In this order, so that the series of an experiment that has ended are whole.
    const { spec, status } = await call<Experiment>(path`experiments/${id}`, { signal });
    const metrics = await call<Metrics>(path`experiments/${id}/metrics`, { signal });
    return { ...metrics, id, name: spec.meta.name, final: hasEnded(status) };
  } catch (error) {
    if (!hasCode(error, Code.notFound)) throw error;
    return { id, name: id, series: [], warnings: ["There is no such experiment."], final: true };
  }
}

function chartsOf(runs: Run[]): [string, Curve[]][] {
  const charts = new Map<string, Curve[]>();
  runs.forEach((run, place) => {
    const ambiguous = runs.some((other) => other !== run && other.name === run.name);
    const label = ambiguous ? `${run.name} (${run.id})` : run.name;
    for (const { name, steps, values } of run.series) {
      charts.set(name, [...(charts.get(name) ?? []), { label, place, steps, values }]);
    }
  });
  // Among hundreds, those such as "loss" matter more than those of each layer.
  const rank = (name: string) => Number(charts.size > MAX_CHARTS && /[\d/.]/.test(name));
  return [...charts].sort(([a], [b]) => rank(a) - rank(b) || a.localeCompare(b));
}

/** A chart for each metric of these experiments. A new `revision` has them fetched at once. */
export function Curves({ ids, revision }: { ids: string[]; revision?: string }) {
  const { value, error } = useTask<{ runs: Run[]; charts: [string, Curve[]][] }>(
    async (signal, show) => {
      let runs: Run[] = [];
      for (;;) {
        const known = runs;
        runs = await Promise.all(
          ids.map((id, at) => (known[at]?.final ? known[at] : fetchRun(id, signal))),
        );
        show({ runs, charts: chartsOf(runs) });
        if (runs.every((run) => run.final)) return;
        await pause(REFRESH_MS);
      }
    },
    [ids.join(), revision],
  );
  const [filter, setFilter] = useState("");
  if (!value) return <Missing error={error} />;
  const { runs, charts } = value;
  const matching = charts.filter(([name]) => name.toLowerCase().includes(filter.toLowerCase()));
  const warnings = runs.flatMap(({ name, warnings }) =>
    warnings.map((warning) => (runs.length > 1 ? `${name}: ${warning}` : sentence(warning))),
  );
  return (
    <section class="stack tight" aria-label="Training curves">
      {warnings.length > 0 && (
        <Notice tone="wary">
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Notice>
      )}
      {charts.length > MAX_CHARTS && (
        <label class="muted">
          <input
            type="search"
            aria-label="Metric"
            placeholder="Metric"
            value={filter}
            onInput={(event) => setFilter(event.currentTarget.value)}
          />{" "}
          {Math.min(matching.length, MAX_CHARTS)} of {charts.length} metrics are shown
        </label>
      )}
      {charts.length ? (
        <div class="charts">
          {matching.slice(0, MAX_CHARTS).map(([name, curves]) => (
            <Chart key={name} name={name} curves={curves} />
          ))}
        </div>
      ) : (
        <p class="card padded muted">
          No training curves. To plot some, have the job print lines such as{" "}
          <code>{'slipway-metrics {"step": 10, "loss": 0.31}'}</code>
        </p>
      )}
    </section>
  );
}
