import { standardKeymap } from "@codemirror/commands";
import { Compartment, EditorState, Text } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { mountCodeView } from "../editor/code_view";
import { logDecorations, type Shown, setShown, shownField } from "./log_decorations";
import type { Line } from "./terminal";

const END_SLACK_PX = 24;
const wrapping = new Compartment();

/** The least edit from the view's lines to `lines`, which keeps the reader's place and selection. */
function changesTo(lines: Line[], state: EditorState) {
  const { doc } = state;
  const old = state.field(shownField).lines;
  const dropped = lines[0] ? Math.max(old.indexOf(lines[0]), 0) : 0;
  let same = 0;
  while (same < lines.length && lines[same]?.text === old[dropped + same]?.text) same++;
  const rest = lines.slice(same).map(({ text }) => text);
  if (!same) return { from: 0, to: doc.length, insert: Text.of(rest.length ? rest : [""]) };
  return [
    { from: 0, to: doc.line(dropped + 1).from },
    { from: doc.line(dropped + same).to, to: doc.length, insert: Text.of(["", ...rest]) },
  ];
}

interface Props extends Shown {
  showsReplicas: boolean;
  wraps: boolean;
  /** Each new value scrolls to the `current` line. */
  jump: string;
  /** What to say while there are no lines. */
  placeholder: string;
  onFind: () => void;
}

/** Draws only the lines in sight, and keeps to the end until the reader scrolls away from it. */
export function LogView({ lines, pattern, current, numbered, wraps, jump, ...props }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>();
  const [following, setFollowing] = useState(true);
  const scroll = useRef({ following, top: 0 }).current;
  const follow = (wanted: boolean) => {
    scroll.following = wanted;
    setFollowing(wanted);
  };
  const keepToEnd = () => {
    const scroller = view.current?.scrollDOM;
    if (!scroller || !scroll.following) return;
    scroller.scrollTop = scroller.scrollHeight;
    scroll.top = scroller.scrollTop;
  };

  useLayoutEffect(() => {
    const find = () => {
      props.onFind();
      return true;
    };
    const made = mountCodeView(host.current as HTMLElement, "", [
      EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ "aria-label": "Log", inputmode: "none" }),
      keymap.of([{ key: "Mod-f", run: find }, ...standardKeymap]),
      logDecorations(props.showsReplicas),
      wrapping.of([]),
      EditorView.updateListener.of(({ geometryChanged, selectionSet, state }) => {
        // Text that is being selected must not move.
        if (selectionSet && state.selection.main.head < state.doc.length) follow(false);
        if (geometryChanged) keepToEnd();
      }),
    ]);
    const { scrollDOM } = made;
    // While lines pour in, the browser too moves the view, and that must not end the following.
    let isHandled = false;
    for (const type of ["wheel", "pointerdown", "keydown"]) {
      scrollDOM.addEventListener(type, () => (isHandled = true), { passive: true });
    }
    scrollDOM.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = scrollDOM;
      if (!isHandled || (scroll.following && scrollTop >= scroll.top)) return;
      follow(scrollHeight - scrollTop - clientHeight < END_SLACK_PX);
    });
    view.current = made;
    return () => made.destroy();
  }, []);
  useLayoutEffect(() => {
    view.current?.dispatch({
      changes: changesTo(lines, view.current.state),
      effects: setShown.of({ lines, pattern, current, numbered }),
    });
  }, [lines, pattern, current, numbered]);
  useLayoutEffect(() => {
    view.current?.dispatch({ effects: wrapping.reconfigure(wraps ? EditorView.lineWrapping : []) });
  }, [wraps]);
  useLayoutEffect(() => {
    const shown = view.current;
    if (!shown || current === undefined) return;
    follow(false);
    const line = shown.state.doc.line(current + 1);
    const start = line.from + Math.max(pattern ? line.text.search(pattern) : 0, 0);
    // To center it through the library would also scroll the page.
    shown.scrollDOM.scrollTop = shown.lineBlockAt(start).top - shown.scrollDOM.clientHeight / 2;
    shown.dispatch({ effects: EditorView.scrollIntoView(start, { xMargin: 80, yMargin: 60 }) });
  }, [jump]);

  return (
    <div class="log-frame">
      <div ref={host} class="code-view log" />
      {!lines.length && <p class="loading">{props.placeholder}</p>}
      {!following && lines.length > 0 && (
        <button
          type="button"
          onClick={() => {
            follow(true);
            keepToEnd();
          }}
        >
          Go to the end
        </button>
      )}
    </div>
  );
}
