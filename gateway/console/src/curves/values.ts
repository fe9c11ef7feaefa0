// What a chart says about its curves: their values at a step, and the range that shows them.
import type { Series } from "../api/types";
import { figure } from "../words";

/** A curve has diverged once it is this many times the others' size away from them. */
const DIVERGED_FACTOR = 20;

/** A value that is not finite is a string, such as "NaN". */
export interface Points {
  steps: number[];
  values: Series["values"];
}

export type Range = [number, number];

/** Undefined unless the curve has exactly this step. */
export function valueAtStep({ steps, values }: Points, step: number | undefined) {
  return step === undefined ? undefined : values[steps.indexOf(step)];
}

function rangeOf(values: number[]): Range {
  return values.reduce<Range>(
    ([low, high], value) => [Math.min(low, value), Math.max(high, value)],
    [Infinity, -Infinity],
  );
}

/** The values of a curve, between two steps, that can be drawn. */
export function drawable(
  { steps, values }: Points,
  [first, last]: Range,
  isLog: boolean,
): number[] {
  return values.filter((value, at): value is number => {
    const step = steps[at] as number;
    return typeof value === "number" && step >= first && step <= last && (!isLog || value > 0);
  });
}

/**
 * The range of these curves, and the indexes of those that leave it. With `trims`, a curve that
 * goes far beyond the calmer half of them does not stretch it.
 */
export function fittedRange(curves: number[][], trims: boolean) {
  const width = ([low, high]: Range) => high - low;
  const ranges = curves.filter((each) => each.length).map(rangeOf);
  const calm = [...ranges]
    .sort((a, b) => width(a) - width(b))
    .slice(0, Math.ceil(ranges.length / 2));
  const starts = curves
    .flatMap((each) => each.slice(0, 1))
    .sort((a, b) => Math.abs(a) - Math.abs(b));
  const [low, high] = rangeOf([...calm.flat(), ...starts.slice(0, Math.ceil(starts.length / 2))]);
  const reach = DIVERGED_FACTOR * Math.max(high - low, Math.abs(low), Math.abs(high));
  const isNear = (value: number) => !reach || (value >= low - reach && value <= high + reach);
  const diverged = curves.flatMap((each, at) => (each.every(isNear) ? [] : [at]));
  const kept = curves.filter((_, at) => !(trims && diverged.includes(at))).flat();
  return { range: kept.length ? rangeOf(kept) : undefined, diverged };
}

/** With as many digits as it takes to tell them apart. */
export function axisLabels(ticks: number[]): string[] {
  let digits = 4;
  while (digits < 15 && new Set(ticks.map((tick) => figure(tick, digits))).size < ticks.length) {
    digits++;
  }
  // One digit more than that, so that 1.00025 is not shown as 1.0002 or 1.0003.
  return ticks.map((tick) => figure(tick, digits + 1));
}
