import { useMemo, useRef, useState } from "preact/hooks";
import { call } from "../api/client";
import { Code, hasCode, isTransient } from "../api/errors";
import { getExperiment } from "../api/experiments";
import { usePoll } from "../api/live";
import { hasEnded, type Series } from "../api/types";
import { link } from "../router";
import { Missing, Notice } from "../ui/states";
import { sentence } from "../words";
import { Chart } from "./chart";
import type { Curve } from "./plot";

const REFRESH_MS = 2000;
const MAX_CHARTS = 32;

interface Run {
  id: string;
  name: string;
  series: Series[];
  warnings: string[];
  /** Its series will not change any more. */
  final: boolean;
}

async function fetchRun(id: string, signal: AbortSignal): Promise<Run> {
  let name = id;
  try {
    // In this order, so that the series of an experiment that has ended are whole.
    const { spec, status } = await getExperiment(id, signal);
    name = spec.meta.name;
    const metrics = await call("GET /v1/experiments/{id}/metrics", { id }, { signal });
    return { ...metrics, id, name, final: hasEnded(status) };
  } catch (error) {
    if (isTransient(error)) throw error;
    const isGone = hasCode(error, Code.notFound);
    const warning = isGone ? "There is no such experiment." : (error as Error).message;
    return { id, name, series: [], warnings: [warning], final: isGone };
  }
}

function chartsOf(
  runs: Run[],
  labels: Record<string, string>,
  first?: string,
): [string, Curve[]][] {
  const charts = new Map<string, Curve[]>();
  runs.forEach((run, place) => {
    const ambiguous = runs.some((other) => other !== run && other.name === run.name);
    const label = labels[run.id] ?? (ambiguous ? `${run.name} (${run.id})` : run.name);
    for (const { name, steps, values } of run.series) {
      const curve = { id: run.id, label, place, steps: steps.map(Number), values };
      charts.set(name, [...(charts.get(name) ?? []), curve]);
    }
  });
  // Among hundreds, those such as "loss" matter more than those of each layer.
  const rank = (name: string) =>
    name === first ? -1 : Number(charts.size > MAX_CHARTS && /[\d/.]/.test(name));
  return [...charts].sort(([a], [b]) => rank(a) - rank(b) || a.localeCompare(b));
}

function Remarks({ runs, compares }: { runs: Run[]; compares: boolean }) {
  const remarks = runs.flatMap((run) => {
    const isSilent = compares && !run.series.length && !run.warnings.length;
    const texts = isSilent
      ? [run.final ? "It has no curves." : "It has no curves yet."]
      : run.warnings;
    return texts.map((text) => ({ run, text }));
  });
  if (!remarks.length) return null;
  return (
    <Notice tone="wary">
      {remarks.map(({ run, text }) => (
        <p key={run.id + text}>
          {compares && <a href={link(`experiments/${run.id}`)}>{run.name}: </a>}
          {sentence(text)}
        </p>
      ))}
    </Notice>
  );
}

interface Props {
  ids: string[];
  /** Whether to name the experiments. */
  compares?: boolean;
  /** By id: what to call an experiment in place of its name. */
  labels?: Record<string, string>;
  /** The metric whose chart comes first. */
  first?: string;
  /** A new one has the curves fetched at once. */
  revision?: string;
}

/** A chart for each metric of these experiments. */
export function Curves({ ids, compares = false, labels = {}, first, revision }: Props) {
  const known = useRef(new Map<string, Run>()).current;
  const { value: runs, error } = usePoll(
    async (signal) => {
      // One at a time, which leaves the browser's other connections free.
      for (const id of ids) if (!known.get(id)?.final) known.set(id, await fetchRun(id, signal));
      return ids.flatMap((id) => known.get(id) ?? []);
    },
    REFRESH_MS,
    [ids.join(), revision],
    (loaded) => loaded.every((run) => run.final),
  );
  const charts = useMemo(() => chartsOf(runs ?? [], labels, first), [runs]);
  const [filter, setFilter] = useState("");
  if (!runs) return <Missing error={error} />;
  const matching = charts.filter(([name]) => name.toLowerCase().includes(filter.toLowerCase()));
  return (
    <section class="stack tight" aria-label="Training curves">
      <Remarks runs={runs} compares={compares} />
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
            <Chart key={name} name={name} curves={curves} compares={compares} />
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
