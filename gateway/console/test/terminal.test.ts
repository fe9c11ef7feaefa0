import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { type Line, ReplicaTerminal } from "../src/logs/terminal";

/** The lines after these writes, of which each has its index as its time. */
async function linesAfter(...writes: string[]): Promise<Line[]> {
  const lines: Line[] = [];
  const terminal = new ReplicaTerminal("worker-0", (line) => lines.push(line));
  await terminal.write(
    writes.flatMap((written, time) =>
      written.split("\n").map((text, at, all) => ({ time, text, partial: at === all.length - 1 })),
    ),
  );
  return [...lines, ...terminal.screen()];
}

async function textsAfter(...writes: string[]): Promise<string[]> {
  return (await linesAfter(...writes)).map(({ text }) => text);
}

describe("a replica's terminal", () => {
  it("redraws nested bars in place", async () => {
    const redraws = Array.from(
      { length: 500 },
      (_, step) => `\n\rinner ${step}\x1b[A\router ${step}`,
    );

    assert.deepEqual(await textsAfter("start\n", ...redraws), ["start", "outer 499", "inner 499"]);
  });

  it("applies backspaces, and shows no escape sequence", async () => {
    const link = "\x1b]8;;https://docs.example\x1b\\docs\x1b]8;;\x1b\\";

    assert.deepEqual(await textsAfter("1/9\b\b\b9/9\n", `\x1b(B\x1b[m${link}\n`), ["9/9", "docs"]);
  });

  it("loses no line to a cleared screen, or to a sequence that is left open", async () => {
    const writes = [
      "a\n",
      "\x1b[H\x1b[2J\x1b[3Jb\n",
      "\x1b[?1049hc\x1bc\n",
      "\x1b]0;title\n",
      "d\n",
    ];

    assert.deepEqual(await textsAfter(...writes), ["a", "b", "c", "", "d"]);
  });

  it("numbers and times lines of any length, on the screen and off it", async () => {
    const texts = Array.from({ length: 200 }, (_, at) => "日x ".repeat((at * at) % 9000));

    const lines = await linesAfter(...texts.map((text) => `${text}\n`));

    assert.equal(lines.length, texts.length);
    for (const [at, { number, time, text }] of lines.entries()) {
      assert.deepEqual([number, time, text === texts[at]], [at + 1, at, true]);
    }
  });

  it("keeps colours with their text", async () => {
    const [line] = await linesAfter("日 \x1b[1;31mred\x1b[0m \x1b[38;2;1;2;3m😀\x1b[0m\n");

    assert.deepEqual(
      line?.runs?.map(({ from, to, style }) => [line.text.slice(from, to), style]),
      [
        ["red", "color:var(--ansi-1);font-weight:700"],
        ["😀", "color:#010203"],
      ],
    );
  });
});
