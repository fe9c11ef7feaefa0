// Turns the batches of a log's stream into lines, with a terminal for each replica.
import type { LogBatch } from "../api/types";
import { replicaName, size } from "../words";
import { type Line, ReplicaTerminal } from "./terminal";

export const MAX_LINES = 200_000;
const MAX_CHARACTERS = 64_000_000;
const MAX_BACKLOG = 1_000_000;
const GAPS: Partial<Record<LogBatch["dropReason"], string>> = {
  DROP_REASON_SIZE_CAP: "discarded here by the log's size cap",
  DROP_REASON_NOT_STORED: "lost here to a full or failing disk",
  DROP_REASON_DAMAGED: "of the log are damaged here",
};

/** The line that stands for what is missing before this batch, if anything is. */
export function gapText({ droppedBytes, dropReason }: LogBatch): string | undefined {
  if (droppedBytes === "0") return undefined;
  return `[${size(Number(droppedBytes))} ${GAPS[dropReason] ?? "missing"}]`;
}

export class Terminals {
  #terminals = new Map<string, ReplicaTerminal>();
  #onLine: (line: Line) => void;
  #writes = new Set<Promise<unknown>>();
  #backlog = 0;

  constructor(onLine: (line: Line) => void) {
    this.#onLine = onLine;
  }

  get size(): number {
    return this.#terminals.size;
  }

  /** Resolves when there is room for more. `onParsed` is called once the batch shows. */
  async add(batch: LogBatch, onParsed?: () => void): Promise<void> {
    const replica = replicaName(batch);
    const terminal = this.#terminals.get(replica) ?? new ReplicaTerminal(replica, this.#onLine);
    this.#terminals.set(replica, terminal);
    const outputs = batch.lines.map((line) => ({
      ...line,
      time: Date.parse(line.time ?? "") || 0,
    }));
    const length = outputs.reduce((sum, { text }) => sum + text.length + 1, 0);
    const gap = gapText(batch);
    const remarked = gap && terminal.remark(gap, outputs[0]?.time ?? 0);
    this.#backlog += length;
    const written = Promise.all([remarked, terminal.write(outputs)]).then(() => {
      this.#backlog -= length;
      this.#writes.delete(written);
      onParsed?.();
    });
    this.#writes.add(written);
    if (this.#backlog > MAX_BACKLOG) await this.drained();
  }

  async drained(): Promise<void> {
    await Promise.all(this.#writes);
  }

  screens(): Line[] {
    return [...this.#terminals.values()].flatMap((terminal) => terminal.screen());
  }
}

/** The newest lines of some replicas, in order of time. */
export class LogLines {
  /** Whether older lines have been let go. */
  trimmed = false;
  readonly terminals = new Terminals((line) => this.#keep(line));
  #finished: Line[] = [];
  #characters = 0;

  lines(): Line[] {
    const screens = this.terminals.screens();
    if (this.terminals.size < 2) return this.#finished.concat(screens);
    const byTime = (a: Line, b: Line) => a.time - b.time;
    return this.#finished.sort(byTime).concat(screens).sort(byTime);
  }

  #keep(line: Line): void {
    this.#finished.push(line);
    this.#characters += line.text.length;
    if (this.#finished.length <= MAX_LINES && this.#characters <= MAX_CHARACTERS) return;
    // A tenth at a time, so that a full list is not copied for each line.
    this.#finished = this.#finished.slice(Math.ceil(this.#finished.length / 10));
    this.#characters = this.#finished.reduce((sum, { text }) => sum + text.length, 0);
    this.trimmed = true;
  }
}
