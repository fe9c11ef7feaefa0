import { call } from "../api/client";
import { usePoll } from "../api/live";
import type { StoredSweep } from "../api/types";
import { amended, link, route } from "../router";
import { hasRole } from "../session/roles";
import { Badge, Empty, Missing, Title } from "../ui/states";
import { Moment } from "../ui/time";
import { figure } from "../words";
import { Progress } from "./progress";

const REFRESH_MS = 3000;
const PAGE_SIZE = 25;

function SweepRow({ sweep }: { sweep: StoredSweep }) {
  const { id, name, owner, namespace, createTime, goal, status } = sweep;
  return (
    <tr>
      <td>
        <a class="name" href={link(`sweeps/${id}`)}>
          {name}
        </a>
        <p class="help">{id}</p>
      </td>
      <td>
        <Badge state={status.phase} />
      </td>
      <td class="wide-only">
        <Progress status={status} />
      </td>
      <td>
        {figure(status.best?.value)}
        <p class="help">{goal?.metric}</p>
      </td>
      <td class="wide-only">
        <Moment time={createTime} />
        <p class="help">
          {owner} in {namespace}
        </p>
      </td>
    </tr>
  );
}

export function SweepsPage() {
  // The tokens of all pages up to this one, which is how the way back is known.
  const trail = route.value.query.getAll("page");
  const { value: page, error } = usePoll(
    async (signal) => {
      const fields = { pageSize: PAGE_SIZE, pageToken: trail.at(-1) };
      return { ...(await call("GET /v1/sweeps", fields, { signal })), trail };
    },
    REFRESH_MS,
    [trail.join()],
  );
  return (
    <>
      <div>
        <Title text="Sweeps" />
        <p class="muted">Searches over a job's variables, with an experiment for each trial.</p>
      </div>
      {!page && <Missing error={error} />}
      {page?.sweeps.length === 0 && (
        <div class="card">
          <Empty icon="sliders" title="No sweeps yet">
            {hasRole("submitter") && (
              <>
                <p>In any job's form, open More options and name the variables to sweep over.</p>
                <a class="button primary" href={link("new")}>
                  Pick a job type
                </a>
              </>
            )}
          </Empty>
        </div>
      )}
      {page && page.sweeps.length > 0 && (
        <div class="card">
          <table>
            <thead>
              <tr>
                <th>Name</th>
                <th>Phase</th>
                <th class="wide-only">Trials</th>
                <th>Best</th>
                <th class="wide-only">Created</th>
              </tr>
            </thead>
            <tbody>
              {page.sweeps.map((sweep) => (
                <SweepRow key={sweep.id} sweep={sweep as StoredSweep} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      <nav class="row end" aria-label="Pages">
        {trail.length > 0 && (
          <a class="button" href={amended({ page: trail.slice(0, -1) })}>
            Newer
          </a>
        )}
        {page?.nextPageToken && (
          <a class="button" href={amended({ page: [...page.trail, page.nextPageToken] })}>
            Older
          </a>
        )}
      </nav>
    </>
  );
}
