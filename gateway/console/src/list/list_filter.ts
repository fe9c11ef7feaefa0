// The list's search and filters, as one AIP-160 filter for the server.
import { literal } from "../api/filter";

export const FILTERS = ["q", "phase", "tag", "label", "namespace", "owner"] as const;
export type Filters = Record<(typeof FILTERS)[number], string>;

/** With the tests of each word, this stays within the 64 that a filter may have. */
const MAX_WORDS = 5;
/** The server scans only within a bound on the time of creation. */
const ANY_TIME = 'createTime > "1970-01-01T00:00:00Z"';

/** Text in double quotes must match exactly, and any other is the start of the value. */
function start(text: string): string {
  const exact = text.match(/^"(.*)"$/s)?.[1];
  return exact === undefined ? literal(text, "", "*") : literal(exact);
}

function wordTest(word: string): string {
  const lower = word.toLowerCase();
  // The server minds the letter case, so the usual spellings are all asked for.
  const spellings = new Set([
    word,
    lower,
    word.toUpperCase(),
    lower.charAt(0).toUpperCase() + lower.slice(1),
  ]);
  const tests = [...spellings].flatMap((each) => [
    `name = ${literal(each, "*", "*")}`,
    `tags:${literal(each, "*", "*")}`,
  ]);
  if (lower.startsWith("x-")) tests.push(`id = ${start(lower)}`);
  return `(${tests.join(" OR ")})`;
}

function labelTest(text: string): string {
  const [key = "", ...rest] = text.split("=");
  const name = key.trim();
  // Nothing has a key of other characters, and they would be read as more of the filter.
  if (!/^\w[\w./-]*$/.test(name)) return 'id = "none"';
  const value = rest.join("=").trim();
  return value ? `labels.${name} = ${start(value)}` : `labels:${name}`;
}

export function filterOf({ q, phase, tag, label, namespace, owner }: Filters): string {
  const tests = [
    ...q.split(/\s+/).filter(Boolean).slice(0, MAX_WORDS).map(wordTest),
    phase && `phase = ${literal(phase)}`,
    tag && `tags:${start(tag)}`,
    label && labelTest(label),
    namespace && `namespace = ${start(namespace)}`,
    owner && `owner = ${start(owner)}`,
  ].filter(Boolean);
  return tests.length ? [...tests, ANY_TIME].join(" AND ") : "";
}
