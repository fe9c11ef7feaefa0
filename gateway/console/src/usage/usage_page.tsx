import { call } from "../api/client";
import { Code, hasCode } from "../api/errors";
import { pause, usePoll } from "../api/live";
import type { UsageRow } from "../api/types";
import { isBytes, resourceTitle, sortedResources } from "../resources";
import { amend, parameter } from "../router";
import { ActionButton, save } from "../ui/actions";
import { Meter } from "../ui/meter";
import { Select } from "../ui/select";
import { Empty, Missing, Title } from "../ui/states";

const REFRESH_MS = 30_000;
const TYPING_PAUSE_MS = 200;
const DAY_MS = 24 * 3600 * 1000;
const MAX_BARS = 20;
const MAX_ROWS = 500;
const PERIODS: [string, string][] = [
  ["1", "Last 24 hours"],
  ["7", "Last 7 days"],
  ["", "Last 30 days"],
  ["month", "This month"],
  ["last-month", "Last month"],
  ["all", "All time"],
];
const GROUPS: [string, string][] = [
  ["", "By namespace"],
  ["owner", "By owner"],
  ["target", "By target"],
  ["label", "By a label"],
];

/** Months are those of the browser's time zone. */
function periodOf(period: string): { startTime?: string; endTime?: string } {
  const now = new Date();
  const month = (offset: number) =>
    new Date(now.getFullYear(), now.getMonth() + offset).toISOString();
  if (period === "all") return {};
  if (period === "month") return { startTime: month(0) };
  if (period === "last-month") return { startTime: month(-1), endTime: month(0) };
  return { startTime: new Date(now.getTime() - (Number(period) || 30) * DAY_MS).toISOString() };
}

function unitOf(resource: string): string {
  if (resource === "replicas") return "Replica-hours";
  return isBytes(resource)
    ? `${resourceTitle(resource)} GiB-hours`
    : `${resourceTitle(resource)}-hours`;
}

function hoursOf({ resourceHours }: UsageRow, resource: string): number {
  return Number(resourceHours[resource] ?? 0) / (isBytes(resource) ? 2 ** 30 : 1);
}

function hoursText(hours: number): string {
  if (hours > 0 && hours < 0.01) return "<0.01";
  return hours.toLocaleString("en", { maximumFractionDigits: hours < 100 ? 2 : 0 });
}

function Report({ rows: unsorted, group }: { rows: UsageRow[]; group: string }) {
  const resources = sortedResources(
    unsorted.flatMap(({ resourceHours }) => Object.keys(resourceHours)),
  );
  const resource = resources.find((each) => each === parameter("resource")) ?? resources[0] ?? "";
  const rows = unsorted.toSorted((a, b) => hoursOf(b, resource) - hoursOf(a, resource));
  const nameOf = (row: UsageRow) => row.group[group] || "(no such label)";
  const sum = (amountOf: (row: UsageRow) => number) =>
    rows.reduce((all, row) => all + amountOf(row), 0);
  const most = rows[0] ? hoursOf(rows[0], resource) : 0;
  return (
    <>
      <figure class="card padded stack">
        <figcaption class="heading">
          <h2>
            {unitOf(resource)}
            {rows.length > MAX_BARS && `: the largest ${MAX_BARS}`}
          </h2>
          <div class="switch">
            {resources.map((each) => (
              <button
                key={each}
                type="button"
                aria-pressed={each === resource}
                onClick={() => amend({ resource: each })}
              >
                {resourceTitle(each)}
              </button>
            ))}
          </div>
        </figcaption>
        <ul class="bars">
          {rows.slice(0, MAX_BARS).map((row) => (
            <li key={nameOf(row)}>
              <span class="clipped" title={nameOf(row)}>
                {nameOf(row)}
              </span>
              <Meter
                total={most}
                segments={[
                  { label: nameOf(row), amount: hoursOf(row, resource), colour: "#3b74f0" },
                ]}
              />
              <span class="number">{hoursText(hoursOf(row, resource))}</span>
            </li>
          ))}
        </ul>
      </figure>
      <div class="card scrolls">
        <table>
          <thead>
            <tr>
              <th>
                {group.startsWith("labels.")
                  ? group.slice(7)
                  : group.charAt(0).toUpperCase() + group.slice(1)}
              </th>
              {resources.map((each) => (
                <th key={each} class="number">
                  {unitOf(each)}
                </th>
              ))}
              <th class="number">Attempts</th>
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, MAX_ROWS).map((row) => (
              <tr key={nameOf(row)}>
                <td class="name">{nameOf(row)}</td>
                {resources.map((each) => (
                  <td key={each} class="number">
                    {hoursText(hoursOf(row, each))}
                  </td>
                ))}
                <td class="number">{Number(row.attempts).toLocaleString("en")}</td>
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <td>{rows.length > MAX_ROWS ? `All ${rows.length}, as in the CSV` : "Total"}</td>
              {resources.map((each) => (
                <td key={each} class="number">
                  {hoursText(sum((row) => hoursOf(row, each)))}
                </td>
              ))}
              <td class="number">{sum((row) => Number(row.attempts)).toLocaleString("en")}</td>
            </tr>
          </tfoot>
        </table>
      </div>
    </>
  );
}

export function UsagePage() {
  const [period, by] = [parameter("period"), parameter("by")];
  const label = parameter("label").trim() || "project";
  const group = by === "label" ? `labels.${label}` : by || "namespace";
  const load = (csv: boolean, signal?: AbortSignal) =>
    call("GET /v1/usage", { ...periodOf(period), groupBy: [group], csv }, { signal });
  const { value, error } = usePoll(
    async (signal) => {
      if (by === "label") await pause(TYPING_PAUSE_MS);
      return { ...(await load(false, signal)), period, group };
    },
    REFRESH_MS,
    [period, group],
  );
  return (
    <>
      <div class="heading">
        <div>
          <Title text="Usage" />
          <p class="muted">What jobs requested, times how long they held it.</p>
        </div>
        <div class="row">
          <ActionButton
            icon="download"
            label="Download CSV"
            action={async () => save("slipway-usage.csv", [(await load(true)).csv])}
          />
        </div>
      </div>
      <div class="filters short">
        <Select
          name="period"
          aria-label="Period"
          value={period}
          options={PERIODS}
          onPick={(period) => amend({ period })}
        />
        <Select
          name="by"
          aria-label="Group"
          value={by}
          options={GROUPS}
          onPick={(by) => amend({ by })}
        />
        {by === "label" && (
          <input
            type="search"
            name="label"
            aria-label="Label"
            aria-invalid={hasCode(error, Code.invalidArgument)}
            placeholder="project"
            value={parameter("label")}
            onInput={(event) => amend({ label: event.currentTarget.value })}
          />
        )}
      </div>
      {!value && <Missing error={error} />}
      {value && (
        <div class="stack" aria-busy={value.period !== period || value.group !== group}>
          {value.rows.length > 0 ? (
            <Report rows={value.rows} group={value.groupBy[0] ?? value.group} />
          ) : (
            <div class="card">
              <Empty icon="chart" title="Nothing ran in this period" />
            </div>
          )}
        </div>
      )}
    </>
  );
}
