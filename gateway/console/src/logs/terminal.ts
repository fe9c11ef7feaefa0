// One replica's output, as a terminal would show it. xterm.js does the emulation, on a small
// screen; each row that scrolls off it becomes a compact Line.
import { type IBufferCell, type IBufferLine, Terminal } from "@xterm/headless";

/** Wide enough for a progress bar to stay on one row. Longer lines are joined again. */
const COLUMNS = 400;
/** How far up a program can move to redraw. */
const ROWS = 60;
/** Ends an escape sequence that the line left open, which would swallow the lines after it. */
const LINE_END = "\x18\r\n";

/** A stretch of a line, with its CSS. */
export interface Run {
  from: number;
  to: number;
  style: string;
}

export interface Line {
  replica: string;
  /** From 1, at the first line that the terminal was given. */
  number: number;
  /** When it was first written, in milliseconds. */
  time: number;
  text: string;
  runs?: Run[];
}

export interface Output {
  time: number;
  text: string;
  /** No line feed followed. */
  partial: boolean;
}

function colourOf(isRgb: boolean, code: number): string {
  if (isRgb) return `#${code.toString(16).padStart(6, "0")}`;
  if (code < 16) return `var(--ansi-${code === 8 ? 8 : code % 8})`;
  const level = (step: number) => (step % 6 ? 55 + 40 * (step % 6) : 0);
  const parts = [36, 6, 1].map((unit) =>
    code < 232 ? level(Math.floor((code - 16) / unit)) : 8 + 10 * (code - 232),
  );
  return `rgb(${parts.join(" ")})`;
}

function styleOf(cell: IBufferCell): string {
  if (cell.isAttributeDefault()) return "";
  let front = cell.isFgDefault() ? "" : colourOf(cell.isFgRGB(), cell.getFgColor());
  let back = cell.isBgDefault() ? "" : colourOf(cell.isBgRGB(), cell.getBgColor());
  if (cell.isInverse()) [front, back] = [back || "var(--surface)", front || "var(--text)"];
  else if (back) back = `color-mix(in srgb, ${back} 30%, transparent)`;
  return [
    front && `color:${front}`,
    back && `background:${back}`,
    cell.isBold() && "font-weight:700",
    cell.isDim() && "opacity:.65",
    cell.isItalic() && "font-style:italic",
    cell.isUnderline() && "text-decoration:underline",
  ]
    .filter(Boolean)
    .join(";");
}

/** A log loses no line, so these are ignored: they clear the screen, or jump about on it. */
function keepHistory({ parser }: Terminal): void {
  for (const final of "HfdrST") parser.registerCsiHandler({ final }, () => true);
  parser.registerCsiHandler({ final: "J" }, ([mode]) => Boolean(mode));
  for (const final of "hl") parser.registerCsiHandler({ prefix: "?", final }, () => true);
  parser.registerEscHandler({ final: "c" }, () => true);
}

export class ReplicaTerminal {
  #terminal = new Terminal({
    cols: COLUMNS,
    rows: ROWS,
    scrollback: 1,
    allowProposedApi: true,
    logLevel: "off",
  });
  #buffer = this.#terminal.buffer.normal;
  #cell = this.#buffer.getNullCell();
  #replica: string;
  #finished = 0;
  /** The rows of a long line that have left the screen, while the rest of it has not. */
  #head: Line | undefined;
  /** Of each row of the screen that is in use. */
  #rowTimes: number[] = [];
  /** Of each write that has not been parsed yet. */
  #writeTimes: number[] = [];
  #lastTime = 0;
  #hasEscapes = false;
  #isMidLine = false;

  /** `onLine` gets each line once it can no longer change. */
  constructor(replica: string, onLine: (line: Line) => void) {
    this.#replica = replica;
    keepHistory(this.#terminal);
    this.#terminal.onScroll(() => {
      const time = this.#rowTimes.shift() ?? this.#writeTimes[0] ?? 0;
      const line = this.#withRow(this.#head, 0, this.#finished + 1, time);
      this.#head = this.#buffer.getLine(1)?.isWrapped ? line : undefined;
      if (this.#head) return;
      this.#finished++;
      onLine(line);
    });
  }

  /** Resolves once all of it has been parsed. */
  write(outputs: Output[]): Promise<void> {
    let text = "";
    let written = Promise.resolve();
    outputs.forEach(({ time, text: piece, partial }, at) => {
      text += partial ? piece : piece + LINE_END;
      this.#isMidLine = partial;
      if (outputs[at + 1]?.time === time || !text) return;
      this.#hasEscapes ||= text.includes("\x1b");
      // A clock that was set back must not reorder a replica's own lines.
      this.#lastTime = Math.max(this.#lastTime, time);
      this.#writeTimes.push(this.#lastTime);
      written = new Promise((resolve) =>
        this.#terminal.write(text, () => resolve(this.#noteRows(this.#writeTimes.shift() ?? 0))),
      );
      text = "";
    });
    return written;
  }

  /** Adds a remark of the console's own, on a line of its own. */
  remark(text: string, time: number): Promise<void> {
    const start = this.#isMidLine ? LINE_END : "";
    return this.write([{ time, text: `${start}\x1b[0;33m${text}\x1b[0m`, partial: false }]);
  }

  /** The lines that `onLine` has not had. */
  screen(): Line[] {
    const lines = this.#head ? [this.#head] : [];
    this.#rowTimes.forEach((time, at) => {
      const row = this.#buffer.baseY + at;
      const start = this.#buffer.getLine(row)?.isWrapped ? lines.pop() : undefined;
      lines.push(this.#withRow(start, row, this.#finished + lines.length + 1, time));
    });
    return lines;
  }

  #noteRows(time: number): void {
    const { baseY, cursorY } = this.#buffer;
    let used = ROWS;
    const least = Math.max(cursorY, this.#rowTimes.length);
    while (used > least && !this.#buffer.getLine(baseY + used - 1)?.translateToString(true)) used--;
    while (this.#rowTimes.length < used) this.#rowTimes.push(time);
  }

  /** `start`, or a new line, with one row of the buffer at its end. */
  #withRow(start: Line | undefined, index: number, number: number, time: number): Line {
    const row = this.#buffer.getLine(index) as IBufferLine;
    const text = row.translateToString(true);
    const line = { ...(start ?? { replica: this.#replica, number, time, text: "" }) };
    const end = line.text.length + text.length;
    const runs = [...(line.runs ?? [])];
    for (let x = 0, from = line.text.length; this.#hasEscapes && from < end && x < COLUMNS; x++) {
      row.getCell(x, this.#cell);
      if (!this.#cell.getWidth()) continue;
      const to = Math.min(end, from + (this.#cell.getChars().length || 1));
      const style = styleOf(this.#cell);
      const last = runs.at(-1);
      if (last?.to === from && last.style === style) runs[runs.length - 1] = { ...last, to };
      else if (style) runs.push({ from, to, style });
      from = to;
    }
    line.text += text;
    if (runs.length) line.runs = runs;
    return line;
  }
}
