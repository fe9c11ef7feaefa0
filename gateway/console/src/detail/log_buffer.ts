import type { LogBatch } from "../api/types";
import { replicaName, size, visibleText } from "../words";

export const MAX_LINES = 200_000;
const MAX_CHARACTERS = 64_000_000;
const GAPS: Record<string, string> = {
  DROP_REASON_SIZE_CAP: "discarded here by the log's size cap",
  DROP_REASON_NOT_STORED: "lost here to a full or failing disk",
  DROP_REASON_DAMAGED: "of the log are damaged here",
};
/** A line that comes in pieces is joined up to this length. */
const MAX_JOINED_LENGTH = 65_536;

export interface Line {
  replica: string;
  time: number;
  text: string;
}

/** The newest lines of some replicas, in order of time. */
export class LogBuffer {
  /** Whether older lines have been let go. */
  trimmed = false;
  /** The most lines that have come from any one replica. */
  longest = 0;
  #received = new Map<string, number>();
  #lines: Line[] = [];
  #characters = 0;
  #sorted = true;
  /** Each replica's last line. `unfinished` is all that was written of it, if it goes on. */
  #last = new Map<string, { line: Line; unfinished?: string }>();

  add(batch: LogBatch): void {
    const replica = replicaName(batch);
    const received = (this.#received.get(replica) ?? 0) + batch.lines.length;
    this.#received.set(replica, received);
    this.longest = Math.max(this.longest, received);
    if (batch.droppedBytes !== "0") {
      const text = `[${size(Number(batch.droppedBytes))} ${GAPS[batch.dropReason] ?? "missing"}]`;
      this.#append(replica, batch.lines[0]?.time ?? null, text, false);
    }
    for (const { time, text, partial } of batch.lines) this.#append(replica, time, text, partial);
    if (this.#lines.length > MAX_LINES || this.#characters > MAX_CHARACTERS) this.#trim();
  }

  /** A copy: a view is not drawn again for the same array. */
  get lines(): readonly Line[] {
    if (!this.#sorted) this.#lines.sort((a, b) => a.time - b.time);
    this.#sorted = true;
    return this.#lines.slice();
  }

  #append(replica: string, written: string | null, piece: string, partial: boolean): void {
    const last = this.#last.get(replica);
    let line = last?.line;
    if (!line || last?.unfinished === undefined) {
      // A clock that was set back must not reorder a replica's own lines.
      line = { replica, time: Math.max(Date.parse(written ?? "") || 0, line?.time ?? 0), text: "" };
      if (line.time < (this.#lines.at(-1)?.time ?? 0)) this.#sorted = false;
      this.#lines.push(line);
    }
    const whole = (last?.unfinished ?? "") + piece;
    this.#characters -= line.text.length;
    line.text = visibleText(whole);
    this.#characters += line.text.length;
    const goesOn = partial && whole.length < MAX_JOINED_LENGTH;
    this.#last.set(replica, { line, unfinished: goesOn ? whole : undefined });
  }

  /** Drops a tenth at a time, so that a full buffer is not copied for each batch. */
  #trim(): void {
    this.#lines = this.lines.slice(Math.ceil(this.#lines.length / 10));
    this.#characters = this.#lines.reduce((sum, line) => sum + line.text.length, 0);
    this.trimmed = true;
  }
}
