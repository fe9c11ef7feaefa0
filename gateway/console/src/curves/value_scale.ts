// A chart's vertical scale. The plotting library gets heights from 0 to 1, since it draws no axis for
// values as large as those of a diverged run.
import { axisLabels, type Range } from "./values";

/** Further off the chart, a canvas no longer draws the line that leads there. */
const FURTHEST = 1000;

export interface ValueScale {
  /** Null for a value that cannot be drawn. */
  heightOf: (value: number | string) => number | null;
  ticks: number[];
  labels: string[];
}

function padded(range: Range | undefined, isLog: boolean): Range {
  const [low, high] = range ?? [1, 1];
  if (isLog) {
    const factor = high > low ? (high / low) ** 0.05 : 2;
    return [low / factor, Math.min(high * factor, Number.MAX_VALUE)];
  }
  // Ticks cannot be placed in a range that is lost in the rounding of its ends.
  const least = Math.max(Math.abs(high), Math.abs(low)) * 1e-10;
  const margin = high - low > least ? (high - low) * 0.06 : Math.abs(high) * 0.1 || 1;
  return [low - margin, high + margin];
}

/** About four round values between `low` and `high`, of any size. */
function linearTicks(low: number, high: number): number[] {
  const rough = (high - low) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find((each) => each * power >= rough) ?? 10) * power;
  const first = Math.ceil(low / step);
  const amount = Math.min(Math.floor(high / step) - first + 1, 8);
  return Array.from({ length: amount || 0 }, (_, at) => (first + at) * step);
}

function logTicks(low: number, high: number): number[] {
  const [from, to] = [Math.log10(low), Math.log10(high)];
  if (to - from < 1) return linearTicks(low, high);
  if (to - from > 4)
    return linearTicks(from, to)
      .filter(Number.isInteger)
      .map((each) => 10 ** each);
  const multiples = to - from < 2.5 ? [1, 3] : [1];
  return [0, 1, 2, 3, 4]
    .flatMap((at) => multiples.map((each) => each * 10 ** (Math.floor(from) + at)))
    .filter((tick) => tick >= low && tick <= high);
}

export function valueScale(range: Range | undefined, isLog: boolean): ValueScale {
  const [low, high] = padded(range, isLog);
  const warp = (value: number) => (isLog ? Math.log(value) : value);
  const heightOf = (value: number | string) => {
    if (typeof value !== "number" || (isLog && value <= 0)) return null;
    const height = (warp(value) - warp(low)) / (warp(high) - warp(low));
    return Math.max(-FURTHEST, Math.min(height, FURTHEST));
  };
  const values = range ? (isLog ? logTicks : linearTicks)(low, high) : [];
  return { heightOf, ticks: values.map((each) => heightOf(each) ?? 0), labels: axisLabels(values) };
}
