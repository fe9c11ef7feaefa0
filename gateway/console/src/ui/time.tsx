import { signal } from "@preact/signals";
import { duration } from "../words";

export const now = signal(Date.now());
setInterval(() => {
  now.value = Date.now();
}, 1000);

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

export function Moment({ time }: { time: string | null }) {
  if (!time) return <>–</>;
  const date = new Date(time);
  const age = now.value - date.getTime();
  let text = date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  if (age < DAY_MS) text = age < MINUTE_MS ? "just now" : `${duration(age).split(" ")[0]} ago`;
  return (
    <time dateTime={time} title={date.toLocaleString()}>
      {text}
    </time>
  );
}

/** With no `to`, it counts on. */
export function Elapsed({ from, to }: { from: string | null; to: string | null }) {
  return <>{from ? duration((to ? Date.parse(to) : now.value) - Date.parse(from)) : "–"}</>;
}
