// Reads and changes single values of a YAML text. Its comments and all its other values stay.
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  Pair,
  parseDocument,
  Scalar,
  visit,
  YAMLMap,
} from "yaml";

export type Path = (string | number)[];
/** Every scalar is text, as it was spelled, so that `0.10` and `0,01` both stay what they are. */
export type Value = string | null | Value[] | { [key: string]: Value };
/** Undefined removes the field. */
export type Change = [Path, Value | undefined];

const USER_MAPS = ["envvars", "labels", "annotations", "nodeselector", "secrets", "matchlabels"];
/** Where a new key goes among its siblings. */
const KEY_ORDER = `meta name namespace framework target tags labels priority after environment image
  spec replicas nprocPerNode resources cmd command args envVars secrets runPolicy kubernetes code
  storage work data job subPath mountPath sweep parameters method trials parallel min max`.split(
  /\s+/,
);
/** The server's parser takes these for line breaks, or refuses them, unless they are escaped. */
const NEEDS_ESCAPE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** The server reads `env_vars` as `envVars`, and `worker` as `Worker`. */
export function fold(name: string): string {
  return name.replaceAll("_", "").toLowerCase();
}

/** Whether this field is a map of the user's own texts, whose keys are taken as they are. */
export function isUserMap(key: unknown): boolean {
  return USER_MAPS.includes(fold(String(key)));
}

/** As in a violation: "spec.Worker.command[0]". */
export function pathName(path: Path): string {
  return path
    .map((key, at) => (typeof key === "number" ? `[${key}]` : `${at ? "." : ""}${key}`))
    .join("");
}

export function isRecord(value: Value | undefined): value is Record<string, Value> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function parse(text: string): Document {
  return parseDocument(text, { schema: "failsafe", customTags: ["null"], merge: true });
}

/** Escapes, in a JSON or double-quoted string, what JSON leaves as it is and YAML does not. */
export function escapeForYaml(text: string): string {
  return text.replace(
    NEEDS_ESCAPE,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function toText(document: Document): string {
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value !== "string") return;
      const isOddBlock = !node.type && node.value.includes("\n") && !isPlainBlock(node.value);
      if (isOddBlock || node.value.search(NEEDS_ESCAPE) >= 0) {
        node.type = Scalar.QUOTE_DOUBLE;
      }
    },
  });
  const options = { lineWidth: 0, doubleQuotedMinMultiLineLength: Infinity };
  return escapeForYaml(document.toString({ ...options, flowCollectionPadding: false }));
}

/** Whether these lines read back the same from a block with no indicator of its indent. */
function isPlainBlock(text: string): boolean {
  return /^\S/.test(text) && /\S\n?$/.test(text) && !/^[ \t]+$/m.test(text);
}

let lastRead: { text: string; values?: Record<string, Value> } | undefined;

/** Undefined unless the text is one well-formed mapping, or empty. */
export function valuesOf(text: string): Record<string, Value> | undefined {
  if (lastRead?.text !== text) {
    lastRead = { text };
    try {
      const document = parse(text);
      const values = document.errors.length ? undefined : (document.toJS() ?? {});
      // An alias to its own parent throws here.
      if (isRecord(values) && JSON.stringify(values)) lastRead.values = values;
    } catch {
      // So does one to nothing, and too many of them.
    }
  }
  return lastRead.values;
}

/** The key among `keys` that `path[depth]` means. */
function keyAmong(keys: string[], path: Path, depth: number): string | undefined {
  const wanted = String(path[depth]);
  if (keys.includes(wanted)) return wanted;
  const isExact = isUserMap(path[depth - 1]) || path[depth - 1] === "parameters";
  return isExact ? undefined : keys.find((key) => fold(key) === fold(wanted));
}

export function valueAt(values: Value | undefined, path: Path): Value | undefined {
  return path.reduce<Value | undefined>((parent, _, depth) => {
    if (typeof parent !== "object" || parent === null) return undefined;
    const key = keyAmong(Object.keys(parent), path, depth);
    return key === undefined ? undefined : (parent as Record<string, Value>)[key];
  }, values);
}

/** The value at `path` as a field of a form holds it. */
export function textAt(values: Value | undefined, path: Path): string {
  const value = valueAt(values, path) ?? "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Every scalar and empty collection, with its path. */
export function leavesOf(value: unknown, path: Path = []): [Path, unknown][] {
  if (typeof value !== "object" || value === null || !Object.keys(value).length) {
    return [[path, value]];
  }
  return Object.entries(value).flatMap(([key, each]) =>
    leavesOf(each, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}

function keyOf(pair: Pair): string {
  const key = isScalar(pair.key) ? pair.key.value : pair.key;
  return typeof key === "symbol" ? "<<" : String(key);
}

function pairOf(map: YAMLMap, path: Path, depth: number): Pair | undefined {
  const key = keyAmong(map.items.map(keyOf), path, depth);
  return map.items.find((pair) => keyOf(pair) === key);
}

function insertPair(map: YAMLMap, path: Path, depth: number): Pair {
  const rank = (key: string) => (KEY_ORDER.includes(key) ? KEY_ORDER.indexOf(key) : Infinity);
  const key = String(path[depth]);
  const pair = new Pair(new Scalar(key));
  const next = map.items.findIndex((each) => keyOf(each) !== "<<" && rank(keyOf(each)) > rank(key));
  const isSorted = !isUserMap(path[depth - 1]) && map.items.every((each) => !hasAnchor(each));
  if (!map.items.length) map.flow = false;
  map.items.splice(next >= 0 && isSorted ? next : map.items.length, 0, pair);
  return pair;
}

function nodesOf(item: unknown): Node[] {
  const nodes: Node[] = [];
  for (const root of item instanceof Pair ? [item.key, item.value] : [item]) {
    if (isNode(root)) visit(root, { Node: (_, node) => void nodes.push(node) });
  }
  return nodes;
}

function hasAnchor(item: unknown): boolean {
  return nodesOf(item).some((node) => node.anchor);
}

/** `next`, with the comments of the node that it replaces. */
function inPlaceOf(old: unknown, next: Node): Node {
  const comments = nodesOf(old).flatMap((node) => [node.commentBefore, node.comment]);
  const comment = comments.filter(Boolean).join("\n") || undefined;
  if (isScalar(next) && !comment?.includes("\n")) next.comment = comment;
  else next.commentBefore = comment;
  return next;
}

/** Gives each alias of `anchored` a copy of its own, so that a change to one field is to it alone. */
function copyToAliases(document: Document, anchored: Node): void {
  if (!anchored.anchor) return;
  const value = anchored.toJS(document);
  visit(document, {
    Alias: (_, alias) =>
      alias.resolve(document) === anchored
        ? inPlaceOf(alias, document.createNode(value, { aliasDuplicateObjects: false }))
        : undefined,
  });
  anchored.anchor = undefined;
}

function apply(document: Document, [path, value]: Change): void {
  const values = document.toJS();
  if (value === undefined && (valueAt(values, path) ?? null) === null) return;
  const nodeOf = (each: Value) => document.createNode(each, { aliasDuplicateObjects: false });
  if (!isMap(document.contents)) document.contents = inPlaceOf(document.contents, new YAMLMap());

  const change = (parent: unknown, depth: number): void => {
    if (!isCollection(parent)) return;
    const pair = isMap(parent) && (pairOf(parent, path, depth) ?? insertPair(parent, path, depth));
    const index = Number(path[depth]);
    const put = (node: Node) => {
      if (pair) pair.value = node;
      else parent.items[index] = node;
      return node;
    };
    let node = pair ? pair.value : parent.items[index];
    const isLast = depth === path.length - 1;
    for (const each of isLast ? nodesOf(node).reverse() : [node]) {
      if (isNode(each)) copyToAliases(document, each);
    }
    if (isLast) {
      node = put(inPlaceOf(node, nodeOf(value ?? (pair ? null : ""))));
    } else {
      const fits = typeof path[depth + 1] === "number" ? isSeq(node) : isMap(node);
      if (!fits) {
        // An alias, or what a merge key gives, becomes a copy.
        const inherited = isAlias(node) || !node ? valueAt(values, path.slice(0, depth + 1)) : null;
        const blank = typeof path[depth + 1] === "number" ? [] : {};
        node = put(
          inPlaceOf(node, nodeOf(inherited && typeof inherited === "object" ? inherited : blank)),
        );
      }
      change(node, depth + 1);
    }
    if (value !== undefined || !pair || !isMap(parent)) return;
    const isEmptied = isMap(node) && !node.items.length && !meansSomethingEmpty(path, depth);
    // Null also leaves a field unset, and gives its comments a place to stay.
    const mustStay =
      nodesOf(pair).some((each) => each.comment || each.commentBefore) ||
      parent.items.some((each) => keyOf(each) === "<<");
    if ((isLast || isEmptied) && !mustStay) parent.items.splice(parent.items.indexOf(pair), 1);
  };
  change(document.contents, 0);
}

/** An empty `storage` asks for the directories, and an empty role for one replica. */
function meansSomethingEmpty(path: Path, depth: number): boolean {
  if (path[0] === "sweep") return path[depth - 1] === "parameters";
  return depth === 0 ? path[0] === "storage" : depth === 1 && path[0] === "spec";
}

/** `text` must be one that `valuesOf` reads. */
export function changed(text: string, changes: Change[]): string {
  if (!changes.length) return text;
  const document = parse(text);
  for (const change of changes) apply(document, change);
  return toText(document);
}

/** The line, from 1, of the field with this name, or of the nearest one around it. */
export function lineOf(text: string, field: string): number {
  const path = field.split(/[.[\]]+/).filter(Boolean);
  let node: unknown = parse(text).contents;
  let offset = 0;
  for (const [depth, key] of path.entries()) {
    const pair = isMap(node) ? pairOf(node, path, depth) : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const start = pair ? pair.key : node;
    if (isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return text.slice(0, offset).split("\n").length;
}
