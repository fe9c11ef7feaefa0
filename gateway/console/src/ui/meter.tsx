export interface Segment {
  label: string;
  amount: number;
  colour: string;
}

/** A bar that `segments` fill, out of `total`. */
export function Meter({ total, segments }: { total: number; segments: Segment[] }) {
  return (
    <div class="meter" aria-hidden="true">
      {segments
        .filter(({ amount }) => amount > 0 && total > 0)
        .map(({ label, amount, colour }) => (
          <span
            key={label}
            title={label}
            style={{ width: `${Math.min(100, (100 * amount) / total)}%`, background: colour }}
          />
        ))}
    </div>
  );
}
