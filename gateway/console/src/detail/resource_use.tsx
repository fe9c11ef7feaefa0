import { call } from "../api/client";
import { Code, ignoring } from "../api/errors";
import { usePoll } from "../api/live";
import type { Replica, ResourceUse, StoredExperiment } from "../api/types";
import { parseResources } from "../resources";
import { Meter } from "../ui/meter";
import { Badge, Empty, Failure } from "../ui/states";
import { duration, replicaName, sentence, size } from "../words";

const REFRESH_MS = 3000;

interface CellProps {
  amount: number | string | undefined;
  /** What the replica requested, or the most that there can be. */
  of?: number;
  text: (amount: number) => string;
  note?: string | false;
}

function Cell({ amount, of, text, note }: CellProps) {
  const share = of ? Number(amount) / of : 0;
  return (
    <td>
      {amount === undefined ? "–" : text(Number(amount))}
      {amount !== undefined && of ? (
        <Meter
          total={1}
          segments={[
            { label: `${Math.round(100 * share)}%`, amount: share, colour: "var(--accent)" },
          ]}
        />
      ) : null}
      {note && <p class="help">{note}</p>}
    </td>
  );
}

interface RowProps {
  replica: Replica;
  use?: ResourceUse | null;
  error?: string;
  requested: Map<string, number>;
  showsGpu: boolean;
}

function Row({ replica, use, error, requested, showsGpu }: RowProps) {
  const { startTime, endTime } = replica;
  const seconds = startTime && endTime ? (Date.parse(endTime) - Date.parse(startTime)) / 1000 : 0;
  const { cpuSeconds, cpuCores, memoryBytes, peakMemoryBytes, gpuPercent, gpuMemoryBytes } =
    use ?? {};
  const meanCores =
    cpuSeconds !== undefined && seconds > 0 ? Number(cpuSeconds) / seconds : undefined;
  const [cpus, memory] = [requested.get("cpu"), requested.get("memory")];
  return (
    <tr>
      <td>
        <div class="row">
          <strong>{replicaName(replica)}</strong>
          <Badge state={replica.state} />
        </div>
        {error && <p class="help">{sentence(error)}</p>}
      </td>
      <Cell
        amount={endTime ? meanCores : cpuCores}
        of={cpus}
        text={(cores) =>
          `${cores.toFixed(2)}${cpus ? ` of ${cpus}` : ""}${endTime ? " on average" : ""}`
        }
        note={cpuSeconds !== undefined && `${duration(1000 * Number(cpuSeconds))} in all`}
      />
      <Cell
        amount={endTime ? peakMemoryBytes : memoryBytes}
        of={memory}
        text={(bytes) =>
          `${size(bytes)}${memory ? ` of ${size(memory)}` : ""}${endTime ? " at its peak" : ""}`
        }
        note={
          !endTime &&
          peakMemoryBytes !== undefined &&
          `${size(Number(peakMemoryBytes))} at its peak`
        }
      />
      {showsGpu && (
        <Cell
          amount={gpuPercent}
          of={100}
          text={(percent) => `${Math.round(percent)}%${endTime ? " on average" : ""}`}
          note={gpuMemoryBytes !== undefined && `${size(Number(gpuMemoryBytes))} of memory`}
        />
      )}
    </tr>
  );
}

/** What each replica uses now, or used in all if it has ended. */
export function ResourceUseView({
  experiment: { id, spec, status },
}: {
  experiment: StoredExperiment;
}) {
  const attempt = status.attempts.findLast(({ replicas }) => replicas.length);
  const isRunning = attempt?.replicas.some(({ state }) => state === "REPLICA_STATE_RUNNING");
  const { value: report, error } = usePoll(
    async (signal) => {
      if (!isRunning) return undefined;
      // The last replica may have ended just now.
      return call("GET /v1/experiments/{id}/resources", { id }, { signal }).catch(
        ignoring(Code.failedPrecondition),
      );
    },
    REFRESH_MS,
    [id, isRunning],
    () => !isRunning,
  );
  if (!attempt) return <Empty icon="chart" title="No replica has started" />;
  const measured = new Map(report?.replicas.map((each) => [replicaName(each), each]));
  const rows = attempt.replicas.map((replica) => {
    const live =
      replica.state === "REPLICA_STATE_RUNNING" ? measured.get(replicaName(replica)) : undefined;
    const grown = attempt.grownMemory[replica.role];
    const resources = spec.spec[replica.role]?.resources ?? "";
    const requested = new Map([
      ...parseResources(resources),
      ...parseResources(grown ? `memory=${grown}` : ""),
    ]);
    return { replica, use: replica.use ?? live?.use, error: live?.error, requested };
  });
  const showsGpu = rows.some(
    ({ use, requested }) => requested.has("nvidia.com/gpu") || use?.gpuPercent !== undefined,
  );
  return (
    <>
      <Failure error={error} />
      <p class="muted">
        Attempt {attempt.number}
        {isRunning && `, measured every ${REFRESH_MS / 1000} s`}. A dash is something that the
        backend cannot measure.
      </p>
      <div class="card">
        <table id="resource-use">
          <thead>
            <tr>
              <th>Replica</th>
              <th>CPUs</th>
              <th>Memory</th>
              {showsGpu && <th>GPU</th>}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <Row key={replicaName(row.replica)} {...row} showsGpu={showsGpu} />
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}
