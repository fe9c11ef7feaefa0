import { useState } from "preact/hooks";
import { call } from "../api/client";
import { pause, useTask, watch } from "../api/live";
import { type Experiment, type ExperimentPage, PHASES } from "../api/types";
import { amend, amended, link, parameter, route } from "../router";
import { Icon } from "../ui/icons";
import { Select } from "../ui/select";
import { Empty, Missing, Title } from "../ui/states";
import { count, stateName } from "../words";
import { ExperimentTable } from "./experiment_table";

const PAGE_SIZE = 25;
/** The API matches only whole names, so a search sifts a larger page. */
const SEARCH_PAGE_SIZE = 1000;
const TYPING_PAUSE_MS = 150;
const FILTERS = ["q", "phase", "tag", "namespace", "owner"];

function matches({ id, owner, spec: { meta } }: Experiment, search: string): boolean {
  const text = [id, owner, meta.name, meta.framework, ...meta.tags].join("\n").toLowerCase();
  return search.split(/\s+/).every((word) => text.includes(word));
}

/** A page stays in view until the next has come, so it says what it was asked for. */
interface ShownPage extends ExperimentPage {
  trail: string[];
  narrowed: boolean;
}

function usePage(pageSize: number, trail: string[]) {
  const [phase, tag, namespace, owner] = FILTERS.slice(1).map((name) => parameter(name).trim());
  const query = { phase, tag, namespace, owner, pageSize, pageToken: trail.at(-1) };
  const narrowed = Boolean(phase || tag || namespace || owner || trail.length);
  return useTask<ShownPage>(async (signal, show) => {
    const refresh = async () => {
      const page = await call<ExperimentPage>("experiments", { query, signal });
      show({ ...page, trail, narrowed });
      return page.sequence;
    };
    if (tag || namespace || owner) await pause(TYPING_PAUSE_MS);
    const sequence = await refresh();
    // Unfiltered, since an experiment that leaves the filter changes the page too.
    await watch({ afterSequence: sequence }, sequence, signal, refresh);
  }, Object.values(query));
}

function TextFilter({ name, label }: { name: string; label: string }) {
  return (
    <input
      type="search"
      name={name}
      aria-label={label}
      placeholder={label}
      value={parameter(name)}
      onInput={(event) => amend({ [name]: event.currentTarget.value, page: [] })}
    />
  );
}

function Filters() {
  const phases = PHASES.map((phase): [string, string] => [phase, stateName(phase)]);
  return (
    <search class="filters">
      <TextFilter name="q" label="Search by name, tag or id" />
      <Select
        name="phase"
        aria-label="Phase"
        value={parameter("phase")}
        options={[["", "Any phase"], ...phases]}
        onPick={(phase) => amend({ phase, page: [] })}
      />
      <TextFilter name="tag" label="Tag" />
      <TextFilter name="namespace" label="Namespace" />
      <TextFilter name="owner" label="Owner" />
    </search>
  );
}

function Welcome() {
  return (
    <Empty icon="distributed" title="No experiments yet">
      <p>Pick a job type and give it a command. Slipway runs it, retries it and keeps its logs.</p>
      <a class="button primary" href={link("new")}>
        Run your first experiment
      </a>
      <p>
        Jobs from <code>slipway run FILE</code> appear here too.
      </p>
    </Empty>
  );
}

export function ListPage() {
  const search = parameter("q").trim().toLowerCase();
  // The tokens of all pages up to this one, which is how the way back is known.
  const trail = route.value.query.getAll("page");
  const { value: page, error } = usePage(search ? SEARCH_PAGE_SIZE : PAGE_SIZE, trail);
  const [chosen, setChosen] = useState<string[]>([]);
  const shown = page?.experiments.filter((each) => matches(each, search)) ?? [];
  const narrowed = trail.length > 0 || FILTERS.some(parameter) || page?.narrowed;
  return (
    <>
      <div class="heading">
        <Title text="Experiments" />
        <div class="row">
          {chosen.length > 0 && (
            <a class="button" href={link("compare", { id: chosen })}>
              <Icon name="chart" />
              Compare {chosen.length}
            </a>
          )}
          <a class="button primary" href={link("new")}>
            <Icon name="plus" />
            New experiment
          </a>
        </div>
      </div>
      {(narrowed || shown.length > 0) && <Filters />}
      {page ? (
        <div class="card">
          {shown.length > 0 && (
            <ExperimentTable experiments={shown} chosen={chosen} onChoose={setChosen} />
          )}
          {!shown.length && !narrowed && <Welcome />}
          {!shown.length && narrowed && (
            <Empty icon="file" title="No experiment matches">
              {page.nextPageToken && <p>There are older ones, which have not been searched yet.</p>}
              <a href={link("")}>Clear the filters</a>
            </Empty>
          )}
        </div>
      ) : (
        <Missing error={error} />
      )}
      {page && shown.length + trail.length + page.nextPageToken.length > 0 && (
        <nav class="heading" aria-label="Pages">
          <p class="muted">
            {search
              ? `${shown.length} of ${count(page.experiments.length, "experiment")} searched`
              : `Page ${trail.length + 1}. Tick experiments to compare their curves.`}
          </p>
          <div class="row">
            {trail.length > 0 && (
              <a class="button" href={amended({ page: trail.slice(0, -1) })}>
                Newer
              </a>
            )}
            {page.nextPageToken && (
              <a class="button" href={amended({ page: [...page.trail, page.nextPageToken] })}>
                Older
              </a>
            )}
          </div>
        </nav>
      )}
    </>
  );
}
