// The axes of a sweep's parallel coordinates. A height is from 0, the foot, to 1.
import type { Trial } from "../api/types";
import { axisLabels } from "../curves/values";
import { isNumeric, parameterText } from "./trials";

const MAX_LISTED = 8;
/** A goal's values start above this, and NaN is at 0. */
const NAN_ROOM = 0.14;

export interface Axis {
  title: string;
  ticks: { height: number; label: string }[];
  heightOf: (trial: Trial) => number | undefined;
}

function scale(low: number, high: number, isLog: boolean) {
  const [from, to] = isLog ? [Math.log(low), Math.log(high)] : [low, high];
  const heights = low < high ? [0, 0.25, 0.5, 0.75, 1] : [0.5];
  const values = heights
    .map((height) => from + height * (to - from))
    .map((each) => (isLog ? Math.exp(each) : each));
  const rounded = values.map((value) => Number(value.toPrecision(3)));
  const labels = axisLabels(new Set(rounded).size === values.length ? rounded : values);
  return {
    ticks: heights.map((height, at) => ({ height, label: labels[at] ?? "" })),
    place: (value: number) =>
      low < high ? ((isLog ? Math.log(value) : value) - from) / (to - from) : 0.5,
  };
}

export function parameterAxis(name: string, trials: Trial[], isLog: boolean): Axis {
  const texts = [...new Set(trials.map(({ parameters }) => parameters[name] ?? ""))];
  const areNumbers = texts.every(isNumeric);
  if (areNumbers && texts.length > MAX_LISTED) {
    const numbers = texts.map(Number);
    const { ticks, place } = scale(Math.min(...numbers), Math.max(...numbers), isLog);
    return { title: name, ticks, heightOf: ({ parameters }) => place(Number(parameters[name])) };
  }
  texts.sort((a, b) => (areNumbers ? Number(a) - Number(b) : a.localeCompare(b)));
  const place = (text: string) =>
    texts.length > 1 ? texts.indexOf(text) / (texts.length - 1) : 0.5;
  const every = Math.ceil(texts.length / 12);
  return {
    title: name,
    ticks: texts
      .filter((_, at) => at % every === 0)
      .map((text) => ({ height: place(text), label: parameterText(text) })),
    heightOf: ({ parameters }) => place(parameters[name] ?? ""),
  };
}

/** It has a log scale where one diverged trial would flatten the rest. */
export function goalAxis(metric: string, trials: Trial[]): Axis {
  const values = trials.flatMap(({ value }) => (typeof value === "number" ? [value] : []));
  const sizes = [...values].sort((a, b) => a - b);
  const [low = 0, high = 0] = [sizes[0], sizes.at(-1)];
  const isLog = low > 0 && high > 50 * low;
  const { ticks, place } = scale(low, high, isLog);
  const hasNaN = trials.some(({ value }) => typeof value === "string");
  const lift = (height: number) => (hasNaN ? NAN_ROOM + height * (1 - NAN_ROOM) : height);
  return {
    title: isLog ? `${metric} (log)` : metric,
    ticks: [
      ...(values.length ? ticks.map(({ height, label }) => ({ height: lift(height), label })) : []),
      ...(hasNaN ? [{ height: 0, label: "NaN, ∞" }] : []),
    ],
    heightOf: ({ value }) => (typeof value === "number" ? lift(place(value)) : value && 0),
  };
}
