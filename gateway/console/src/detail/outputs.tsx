import { useState } from "preact/hooks";
import { call, send } from "../api/client";
import { connectionFailed } from "../api/errors";
import { usePoll } from "../api/live";
import { hasEnded, type StoredExperiment } from "../api/types";
import { save, useAction } from "../ui/actions";
import { Icon } from "../ui/icons";
import { Empty, Failure, Missing } from "../ui/states";
import { Moment } from "../ui/time";
import { size } from "../words";

const REFRESH_MS = 5000;

function Download({ id, file }: { id: string; file: string }) {
  const { busy, error, run } = useAction();
  const download = async () => {
    const response = await send("GET /v1/experiments/{id}/outputs:download", { id, path: file });
    save(file.slice(file.lastIndexOf("/") + 1), [await response.blob().catch(connectionFailed)]);
  };
  return (
    <>
      <button
        type="button"
        class="quiet"
        aria-label={`Download ${file}`}
        disabled={busy}
        onClick={() => run(download)}
      >
        <Icon name="download" />
        <span class="wide-only">{busy ? "Downloading…" : "Download"}</span>
      </button>
      <Failure error={error} />
    </>
  );
}

function Files({ id, ended }: { id: string; ended: boolean }) {
  const [trail, setTrail] = useState<string[]>([]);
  // A page stays in view until the next has come, so it keeps the trail that led to it.
  const { value: page, error } = usePoll(
    async (signal) => {
      const fields = { id, pageToken: trail.at(-1) };
      return { ...(await call("GET /v1/experiments/{id}/outputs", fields, { signal })), trail };
    },
    REFRESH_MS,
    [id, ended, trail],
    () => ended,
  );
  if (!page) return <Missing error={error} />;
  if (!page.outputs.length) {
    return (
      <Empty icon="file" title={ended ? "The job left no files" : "No files yet"}>
        <p>
          What it writes to <code>$SLIPWAY_JOB_DIR</code> appears here.
        </p>
      </Empty>
    );
  }
  return (
    <>
      <p class="muted">
        Kept in <code>{page.location}</code>
      </p>
      <div class="card">
        <table>
          <thead>
            <tr>
              <th>File</th>
              <th class="number">Size</th>
              <th class="wide-only number">Written</th>
              <th aria-label="Download" />
            </tr>
          </thead>
          <tbody>
            {page.outputs.map((output) => (
              <tr key={output.path}>
                <td class="name">{output.path}</td>
                <td class="number">{size(Number(output.size))}</td>
                <td class="wide-only number">
                  <Moment time={output.updateTime} />
                </td>
                <td class="number">
                  <Download id={id} file={output.path} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div class="row end">
        {trail.length > 0 && (
          <button type="button" onClick={() => setTrail(trail.slice(0, -1))}>
            Previous
          </button>
        )}
        {page.nextPageToken && (
          <button type="button" onClick={() => setTrail([...page.trail, page.nextPageToken])}>
            Next
          </button>
        )}
      </div>
    </>
  );
}

export function Outputs({ experiment: { id, spec, status } }: { experiment: StoredExperiment }) {
  if (spec.storage || status.jobDirectory) return <Files id={id} ended={hasEnded(status)} />;
  return (
    <Empty icon="file" title="This job has no storage">
      <p>
        Outputs are kept for a job whose spec has a <code>storage</code> section. Where the admin
        has set up storage, every built-in job type has one.
      </p>
    </Empty>
  );
}
