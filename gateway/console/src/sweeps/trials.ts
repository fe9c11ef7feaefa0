// The order of a sweep's trials, and how their values read.
import type { Sweep, Trial } from "../api/types";
import { figure } from "../words";

export function isNumeric(text: string): boolean {
  return text.trim() !== "" && Number.isFinite(Number(text));
}

/** A drawn value has many digits, of which a table shows the first. */
export function parameterText(text = ""): string {
  return isNumeric(text) && text.length > 8 && !Number.isInteger(Number(text))
    ? figure(Number(text))
    : text;
}

/**
 * The best first. As on the server, one that has succeeded goes before any that has not, whose
 * value is from an earlier step; one with no value, or with NaN, goes last.
 */
export function ranked(trials: Trial[], goal: Sweep["goal"]): Trial[] {
  const sign = goal?.direction === "maximize" ? -1 : 1;
  const tier = ({ value, state }: Trial) =>
    typeof value !== "number" ? 2 : state === "TRIAL_STATE_SUCCEEDED" ? 0 : 1;
  return [...trials].sort(
    (a, b) =>
      tier(a) - tier(b) || sign * (Number(a.value) - Number(b.value)) || a.number - b.number,
  );
}

export function byParameter(trials: Trial[], name: string): Trial[] {
  return [...trials].sort(
    ({ parameters: { [name]: a = "" } }, { parameters: { [name]: b = "" } }) =>
      isNumeric(a) && isNumeric(b) ? Number(a) - Number(b) : a.localeCompare(b),
  );
}

/** As in "#3 LR=0.1 BATCH=32". */
export function trialLabel({ number, parameters }: Trial, names: string[]): string {
  return [`#${number}`, ...names.map((name) => `${name}=${parameterText(parameters[name])}`)].join(
    " ",
  );
}
