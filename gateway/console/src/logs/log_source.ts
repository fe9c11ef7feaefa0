// The three ways in which a log is read: followed, searched whole, and saved.
import { pause } from "../api/live";
import { type Cursor, stream } from "../api/stream";
import { inStreamSlot } from "../api/stream_slots";
import { replicaName } from "../words";
import { gapText, LogLines, MAX_LINES, Terminals } from "./log_lines";
import type { Line } from "./terminal";

const ROUTE = "GET /v1/experiments/{id}/logs";
const POLL_MS = 1500;
/** A quiet job and a dead connection look alike, and a new connection costs little. */
const SILENCE_MS = 12_000;
const ANSWER_MS = 20_000;
const CONTEXT_LINES = 10;
export const MAX_MATCHES = 1000;

/** Some replicas of one attempt. */
export interface Selection {
  id: string;
  attempt: number;
  role: string;
  index?: number;
}

/** The end of a log. Following goes on where it broke off. */
export class LogTail {
  readonly log = new LogLines();
  /** Whether the log starts before the first line that was fetched. */
  lacksStart = false;
  state: "loading" | "live" | "ended" = "loading";
  #selection: Selection;
  #tailLines: number;
  #cursor: Cursor = {};
  #loadedLines = new Map<string, number>();

  constructor(selection: Selection, replicas: number) {
    this.#selection = selection;
    this.#tailLines = Math.ceil(MAX_LINES / replicas);
  }

  async follow(signal: AbortSignal, hasEnded: () => boolean, onChange: () => void): Promise<void> {
    while (this.state !== "ended" && !signal.aborted) {
      // Asked first, so that the last read comes after the last line.
      const isLast = hasEnded();
      await this.#read(false, signal, onChange);
      this.state = isLast ? "ended" : "live";
      onChange();
      if (isLast) return;
      await inStreamSlot(() => this.#read(true, signal, onChange));
      if (!hasEnded()) await pause(POLL_MS);
    }
  }

  async #read(follow: boolean, signal: AbortSignal, onChange: () => void): Promise<void> {
    const fields = { ...this.#selection, follow, tailLines: this.#tailLines };
    const answerMs = follow ? undefined : ANSWER_MS;
    const options = { signal, cursor: this.#cursor, answerMs, silenceMs: SILENCE_MS };
    for await (const batch of stream(ROUTE, fields, options)) {
      if (this.state === "loading") {
        const whole = batch.lines.filter(({ partial }) => !partial).length;
        const loaded = (this.#loadedLines.get(replicaName(batch)) ?? 0) + whole;
        this.#loadedLines.set(replicaName(batch), loaded);
        // A last line with no line feed counts among the tail's.
        this.lacksStart ||= loaded >= this.#tailLines - 1;
      }
      await this.log.terminals.add(batch, onChange);
    }
    await this.log.terminals.drained();
  }
}

function wholeLog(selection: Selection, signal?: AbortSignal) {
  return stream(ROUTE, selection, { signal, answerMs: ANSWER_MS, silenceMs: SILENCE_MS });
}

export interface Excerpts {
  /** The matches with the lines around them, replica by replica. */
  lines: Line[];
  searched: number;
  state: "searching" | "done" | "full";
}

/** Reads a log from its start, and keeps only what is near a match. */
export async function searchWholeLog(
  selection: Selection,
  pattern: RegExp,
  signal: AbortSignal,
  show: (excerpts: Excerpts) => void,
): Promise<void> {
  const replicas = new Map<string, { kept: Line[]; before: Line[]; lastMatch: number }>();
  let searched = 0;
  let matches = 0;
  const take = (line: Line) => {
    const own = replicas.get(line.replica) ?? { kept: [], before: [], lastMatch: -Infinity };
    replicas.set(line.replica, own);
    searched++;
    if (matches < MAX_MATCHES && pattern.test(line.text)) {
      matches++;
      own.lastMatch = line.number;
      own.kept.push(...own.before.splice(0), line);
    } else if (line.number - own.lastMatch <= CONTEXT_LINES) {
      own.kept.push(line);
    } else if (own.before.push(line) > CONTEXT_LINES) {
      own.before.shift();
    }
  };
  const report = (state: Excerpts["state"]) =>
    show({ lines: [...replicas.values()].flatMap(({ kept }) => kept), searched, state });
  const terminals = new Terminals(take);
  for await (const batch of wholeLog(selection, signal)) {
    await terminals.add(batch);
    if (matches >= MAX_MATCHES) break;
    report("searching");
  }
  await terminals.drained();
  terminals.screens().forEach(take);
  report(matches < MAX_MATCHES ? "done" : "full");
}

/** All of a log as it was written, with its gaps marked. `labelled` names each line's replica. */
export async function logFile(selection: Selection, labelled: boolean): Promise<Blob[]> {
  const parts: Blob[] = [];
  const unfinished = new Map<string, string>();
  for await (const batch of wholeLog(selection)) {
    const label = labelled ? `[${replicaName(batch)}] ` : "";
    const gap = gapText(batch);
    let start = unfinished.get(label);
    let text = "";
    if (gap) {
      text = `${start === undefined ? "" : `${start}\n`}${label}${gap}\n`;
      start = undefined;
    }
    for (const line of batch.lines) {
      const joined = (start ?? label) + line.text;
      start = line.partial ? joined : undefined;
      if (!line.partial) text += `${joined}\n`;
    }
    if (start === undefined) unfinished.delete(label);
    else unfinished.set(label, start);
    parts.push(new Blob([text]));
  }
  return [...parts, ...[...unfinished.values()].map((line) => new Blob([`${line}\n`]))];
}
