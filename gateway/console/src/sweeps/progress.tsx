import type { StoredSweep } from "../api/types";
import { Meter } from "../ui/meter";
import { count } from "../words";

/** How many of a sweep's trials have ended, and how. */
export function Progress({ status }: Pick<StoredSweep, "status">) {
  const { total, succeeded, stopped, failed, cancelled } = status;
  const segments = [
    { label: "succeeded", amount: succeeded, colour: "#17a673" },
    { label: "stopped early", amount: stopped, colour: "var(--muted)" },
    { label: "failed", amount: failed, colour: "#dc4458" },
    { label: "cancelled", amount: cancelled, colour: "var(--edge)" },
  ].filter(({ amount }) => amount > 0);
  const ended = segments.map(({ amount, label }) => `${amount} ${label}`).join(", ");
  return (
    <div class="progress">
      <Meter total={total} segments={segments} />
      <p class="help">
        {count(total, "trial")}
        {ended && `: ${ended}`}
      </p>
    </div>
  );
}
