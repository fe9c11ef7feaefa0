// What a draft's text holds that its form has no field for.
import { splitResources } from "../resources";
import { type Draft, parameterValue, resourcesAt } from "./draft";
import { type Form, isCredential, pathsOf, resourceOf } from "./form";
import { fold, leavesOf, pathName, textAt, type Value, valueAt, valuesOf } from "./yaml_text";

/** Every form has fields for these. */
const COMMON =
  /^(meta\.(name|namespace|target|tags|labels|priority|after|envvars|secrets)|sweep\.(?!seed|earlystopping\.reduction)\w+)\b/;

/** A clone's spec spells these defaults out, and they are not worth a mention. */
const DEFAULTS = [
  /^runpolicy\.(backofflimit=3|retrydelay=1s)$/,
  /^spec\.[^.]+\.replicas=1$/,
  /^storage\.(data\.readonly=true|(work|job)\.readonly=false)$/,
  /^code\.syncmode=/,
];

const RESOURCES = /^spec\.([^.]+)\.(resources|resourcemap|cpu|memory|gpu)\b/;

function otherResources(text = ""): string {
  const others = splitResources(text).filter(([name]) => name !== "cpu" && name !== "memory");
  return others
    .map((pair) => pair.join("=").replace("nvidia.com/", ""))
    .sort()
    .join();
}

/** Each such field's name and value. One that the template sets and the text lacks has "". */
export function extrasOf(draft: Draft, form: Form): [string, string][] {
  const values = valuesOf(draft.text);
  const constants = form.template.spec as Value;
  const blanks = new Set(form.blanks.map(({ path }) => fold(pathName(path))));
  // These roles have a field for their CPU and one for their memory.
  const sized = new Set(form.template.parameters.flatMap((each) => resourceOf(each)?.role ?? []));
  const isShown = (name: string) =>
    COMMON.test(fold(name)) ||
    blanks.has(fold(name)) ||
    [...sized].some((role) => fold(role) === fold(name).match(RESOURCES)?.[1]);
  const extras: [string, string][] = [];
  for (const role of sized) {
    const [own, usual] = [values, constants].map((each) => resourcesAt(each, ["spec", role]));
    if (otherResources(own) !== otherResources(usual))
      extras.push([`spec.${role}.resources`, own ?? ""]);
  }
  for (const [path, value] of leavesOf(values)) {
    const name = pathName(path);
    const text = textAt(values, path);
    const isConstant = fold(String(valueAt(constants, path))) === fold(text);
    const isDefault = DEFAULTS.some((pattern) => pattern.test(fold(`${name}=${text}`)));
    if (typeof value !== "string" || isShown(name) || isDefault) continue;
    if (isConstant && (name === "meta.framework" || String(valueAt(constants, path)) === text))
      continue;
    extras.push([name, isCredential(path) ? "(hidden)" : text]);
  }
  for (const [path, value] of leavesOf(constants)) {
    const isGone = typeof value === "string" && value && valueAt(values, path) === undefined;
    if (isGone && !isShown(pathName(path))) extras.push([pathName(path), ""]);
  }
  // A parameter that fills several fields shows the first.
  for (const { path, whole } of form.blanks) {
    const isLater = whole && pathsOf(form, whole)[0] !== path && !isCredential(path);
    if (isLater && textAt(values, path) !== parameterValue(draft, form, whole)) {
      extras.push([pathName(path), textAt(values, path)]);
    }
  }
  return extras;
}
