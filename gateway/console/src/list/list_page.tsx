import { call } from "../api/client";
import { pause, useTask } from "../api/live";
import type { StoredExperiment } from "../api/types";
import { watch } from "../api/watch";
import { amend, amended, link, parameter, route } from "../router";
import { hasRole } from "../session/roles";
import { Icon } from "../ui/icons";
import { Empty, Missing, Title } from "../ui/states";
import { ExperimentTable } from "./experiment_table";
import { FilterBar } from "./filter_bar";
import { FILTERS, type Filters, filterOf } from "./list_filter";

const PAGE_SIZE = 25;
/** The server cuts a long search short, at some 5,000 experiments a request. */
const MAX_REQUESTS = 10;
const TYPING_PAUSE_MS = 200;

/** A page stays in view until the next has come, so it says what it was asked for. */
interface Page {
  filter: string;
  /** The tokens of all pages up to this one, which is how the way back is known. */
  trail: string[];
  experiments: StoredExperiment[];
  nextPageToken: string;
}

async function loadPage(filter: string, trail: string[], signal: AbortSignal): Promise<Page> {
  const page: Page = { filter, trail, experiments: [], nextPageToken: trail.at(-1) ?? "" };
  for (let requests = 0; requests < MAX_REQUESTS; requests++) {
    const pageSize = PAGE_SIZE - page.experiments.length;
    const fields = { filter, pageSize, pageToken: page.nextPageToken };
    const { experiments, nextPageToken } = await call("GET /v1/experiments", fields, { signal });
    page.experiments.push(...(experiments as StoredExperiment[]));
    page.nextPageToken = nextPageToken;
    if (!nextPageToken || experiments.length === pageSize) break;
  }
  return page;
}

function usePage(filter: string, trail: string[]) {
  return useTask<Page>(
    async (signal, show) => {
      if (filter) await pause(TYPING_PAUSE_MS);
      await watch(filter, signal, async () => {
        const page = await loadPage(filter, trail, signal);
        show(page);
        return page.experiments.some(({ status }) => status.wait);
      });
    },
    [filter, trail.join()],
  );
}

function Welcome() {
  return (
    <Empty icon="distributed" title="No experiments yet">
      {hasRole("submitter") && (
        <>
          <p>
            Pick a job type and give it a command. Slipway runs it, retries it and keeps its logs.
          </p>
          <a class="button primary" href={link("new")}>
            Run your first experiment
          </a>
        </>
      )}
      <p>
        Jobs from <code>slipway run FILE</code> appear here too.
      </p>
    </Empty>
  );
}

function NoMatch({ page }: { page: Page }) {
  return (
    <Empty
      icon="file"
      title={page.nextPageToken ? "No recent experiment matches" : "No experiment matches"}
    >
      {page.nextPageToken && <p>Older searches further back.</p>}
      <a href={link("")}>Clear the filters</a>
    </Empty>
  );
}

export function ListPage() {
  const filter = filterOf(
    Object.fromEntries(FILTERS.map((name) => [name, parameter(name).trim()])) as Filters,
  );
  const trail = route.value.query.getAll("page");
  const ticked = route.value.query.getAll("tick");
  const { value: page, error } = usePage(filter, trail);
  const shown = page?.experiments ?? [];
  const isStale = page?.filter !== filter || page.trail.join() !== trail.join();
  const narrowed = trail.length > 0 || FILTERS.some(parameter) || Boolean(page && isStale);
  return (
    <>
      <div class="heading">
        <Title text="Experiments" />
        <div class="row">
          {ticked.length > 0 && (
            <>
              <button type="button" class="link" onClick={() => amend({ tick: [] })}>
                Untick all
              </button>
              <a class="button" href={link("compare", { id: ticked })}>
                <Icon name="chart" />
                Compare {ticked.length}
              </a>
            </>
          )}
          {hasRole("submitter") && (
            <a class="button primary" href={link("new")}>
              <Icon name="plus" />
              New experiment
            </a>
          )}
        </div>
      </div>
      {(narrowed || shown.length > 0) && <FilterBar experiments={shown} />}
      {page && (shown.length > 0 || !isStale) ? (
        <div class="card" aria-busy={isStale}>
          {shown.length > 0 && (
            <ExperimentTable
              experiments={shown}
              chosen={ticked}
              onChoose={(tick) => amend({ tick })}
            />
          )}
          {!shown.length && (narrowed ? <NoMatch page={page} /> : <Welcome />)}
        </div>
      ) : (
        <Missing error={error} />
      )}
      {page && shown.length + trail.length + page.nextPageToken.length > 0 && (
        <nav class="heading" aria-label="Pages">
          <p class="muted">Page {trail.length + 1}. Tick experiments to compare their curves.</p>
          <div class="row">
            {trail.length > 0 && (
              <a class="button" href={amended({ page: trail.slice(0, -1) })}>
                Newer
              </a>
            )}
            {page.nextPageToken && page.filter === filter && (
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
