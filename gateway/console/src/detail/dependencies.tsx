import { call } from "../api/client";
import { literal } from "../api/filter";
import { usePoll } from "../api/live";
import { hasEnded, type Status } from "../api/types";
import { link } from "../router";
import { Badge } from "../ui/states";

const REFRESH_MS = 3000;
/** A filter has at most 64 tests. */
const IDS_AT_ONCE = 50;

/** Where each of these stands. Unlike a batch get, a list is not refused for one that is gone. */
async function statusesOf(ids: string[], signal: AbortSignal): Promise<Map<string, Status>> {
  const statuses = new Map<string, Status>();
  for (let at = 0; at < ids.length; at += IDS_AT_ONCE) {
    const filter = ids
      .slice(at, at + IDS_AT_ONCE)
      .map((id) => `id = ${literal(id)}`)
      .join(" OR ");
    const fields = { filter, pageSize: IDS_AT_ONCE, view: "VIEW_ID" } as const;
    const { experiments } = await call("GET /v1/experiments", fields, { signal });
    for (const { id, status } of experiments) if (status) statuses.set(id, status);
  }
  return statuses;
}

/** The experiments that must succeed before this one starts. */
export function Dependencies({ dependencies }: Pick<Status, "dependencies">) {
  const open = dependencies.filter(({ succeeded }) => !succeeded).map(({ id }) => id);
  const { value: statuses } = usePoll(
    (signal) => statusesOf(open, signal),
    REFRESH_MS,
    [open.join()],
    (found) => [...found.values()].every(hasEnded),
  );
  if (!dependencies.length) return null;
  return (
    <section id="dependencies" class="stack tight">
      <h2>Runs after</h2>
      <ul class="card rows">
        {dependencies.map(({ id, name, succeeded }) => {
          const phase = succeeded ? "PHASE_SUCCEEDED" : statuses?.get(id)?.phase;
          return (
            <li key={id} class="heading">
              <span>
                <a class="name" href={link(`experiments/${id}`)}>
                  {name}
                </a>{" "}
                <span class="help">{id}</span>
              </span>
              {statuses && <Badge state={phase ?? "DELETED"} />}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
