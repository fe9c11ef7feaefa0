// How lines look in the log's view: their colours, their matches and their gutter.
import { type Extension, type Range, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  GutterMarker,
  gutter,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import type { Line } from "./terminal";

const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });

export interface Shown {
  /** One for each line of the view's document. */
  lines: Line[];
  pattern?: RegExp;
  /** The index of the line that the search is at. */
  current?: number;
  /** Whether the lines' numbers count from the log's start. */
  numbered: boolean;
}

export const setShown = StateEffect.define<Shown>();

export const shownField = StateField.define<Shown>({
  create: () => ({ lines: [], numbered: true }),
  update: (shown, { effects }) => effects.find((each) => each.is(setShown))?.value ?? shown,
});

const MATCH = Decoration.mark({ tagName: "mark" });
const CURRENT = Decoration.line({ class: "current" });
const AFTER_SKIP = Decoration.line({ class: "after-skip" });

function decorationsOf({ state, viewport }: EditorView) {
  const { lines, pattern, current } = state.field(shownField);
  const everywhere = pattern && new RegExp(pattern, "gi");
  const ranges: Range<Decoration>[] = [];
  const last = Math.min(state.doc.lineAt(viewport.to).number, lines.length);
  for (let at = state.doc.lineAt(viewport.from).number - 1; at < last; at++) {
    const { text, runs, replica, number } = lines[at] as Line;
    const { from } = state.doc.line(at + 1);
    const before = lines[at - 1];
    if (at === current) ranges.push(CURRENT.range(from));
    if (before?.replica === replica && before.number + 1 < number)
      ranges.push(AFTER_SKIP.range(from));
    for (const run of runs ?? []) {
      const mark = Decoration.mark({ attributes: { style: run.style } });
      ranges.push(mark.range(from + run.from, from + run.to));
    }
    for (const { index, 0: match } of everywhere ? text.matchAll(everywhere) : []) {
      ranges.push(MATCH.range(from + index, from + index + match.length));
    }
  }
  return Decoration.set(ranges, true);
}

const decorations = ViewPlugin.define(
  (view) => ({
    set: decorationsOf(view),
    update(update: ViewUpdate) {
      if (update.viewportChanged || update.transactions.length) this.set = decorationsOf(view);
    },
  }),
  { decorations: ({ set }) => set },
);

class Label extends GutterMarker {
  constructor(readonly text: string) {
    super();
  }
  override eq(other: Label) {
    return other.text === this.text;
  }
  override toDOM() {
    return document.createTextNode(this.text);
  }
}

function column(name: string, textOf: (line: Line, shown: Shown) => string): Extension {
  return gutter({
    class: name,
    lineMarker({ state }, block) {
      const shown = state.field(shownField);
      const line = shown.lines[state.doc.lineAt(block.from).number - 1];
      return line ? new Label(textOf(line, shown)) : null;
    },
    lineMarkerChange: ({ startState, state }) =>
      startState.field(shownField) !== state.field(shownField),
  });
}

const LOOK = EditorView.theme({
  ".cm-gutterElement": { padding: "0 6px", textAlign: "right", whiteSpace: "nowrap" },
  ".replica": { color: "var(--accent)" },
  ".time": { display: "var(--wide-display) !important" },
  mark: { background: "color-mix(in srgb, #f5c518 45%, transparent)", color: "inherit" },
  ".current": { background: "color-mix(in srgb, var(--accent) 14%, transparent)" },
  ".after-skip": { boxShadow: "0 -1px var(--edge)" },
});

export function logDecorations(showsReplicas: boolean): Extension {
  return [
    LOOK,
    shownField,
    decorations,
    column("number", (line, { numbered }) => (numbered ? String(line.number) : "")),
    column("time", (line) => CLOCK.format(line.time)),
    showsReplicas ? column("replica", (line) => line.replica) : [],
  ];
}
