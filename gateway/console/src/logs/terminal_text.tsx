import { useLoad } from "../api/live";
import { type Line, ReplicaTerminal } from "./terminal";

async function shownText(written: string[]): Promise<string> {
  const lines: Line[] = [];
  const terminal = new ReplicaTerminal("", (line) => lines.push(line));
  await terminal.write(written.map((text) => ({ time: 0, text, partial: false })));
  return [...lines, ...terminal.screen()].map(({ text }) => text).join("\n");
}

/** A few lines of a log, as a terminal leaves them. */
export function TerminalText({ lines }: { lines: string[] }) {
  return <pre>{useLoad(() => shownText(lines), [lines.join("\n")]).value}</pre>;
}
