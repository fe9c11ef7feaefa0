import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Line } from "./log_buffer";

/** The height of a `.log-line` in pages.css. */
const ROW_PX = 20;
const SPARE_ROWS = 30;
const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });

function Marked({ text, pattern }: { text: string; pattern?: RegExp }) {
  if (!pattern) return <>{text}</>;
  // The pattern is one group, so every other part is a match.
  return (
    <>{text.split(pattern).map((part, at) => (at % 2 ? <mark key={at}>{part}</mark> : part))}</>
  );
}

interface Props {
  lines: readonly Line[];
  pattern?: RegExp;
  /** What to say while there are no lines. */
  placeholder: string;
}

/** Draws only the lines in sight, and keeps to the end until the reader scrolls away from it. */
export function LogView({ lines, pattern, placeholder }: Props) {
  const pane = useRef<HTMLDivElement>(null);
  const pinnedTop = useRef(0);
  // While lines pour in, the browser too moves the view, and that must not end the following.
  const handled = useRef(false);
  const takeHold = () => {
    handled.current = true;
  };
  const [top, setTop] = useState(0);
  const [following, setFollowing] = useState(true);
  const [rows, setRows] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) =>
      setRows(Math.ceil((entry?.contentRect.height ?? 0) / ROW_PX)),
    );
    if (pane.current) observer.observe(pane.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (!following || !pane.current) return;
    pane.current.scrollTop = pane.current.scrollHeight;
    pinnedTop.current = pane.current.scrollTop;
  });
  const lastPage = lines.length - rows;
  const firstInSight = following ? lastPage : Math.min(Math.floor(top / ROW_PX), lastPage);
  const first = Math.max(0, firstInSight - SPARE_ROWS);
  return (
    <div class="log-frame">
      <div
        ref={pane}
        class="log"
        role="log"
        aria-label="Log"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        tabIndex={0}
        onWheel={takeHold}
        onPointerDown={takeHold}
        onKeyDown={takeHold}
        onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
          setTop(scrollTop);
          // The event for the view's own scrolling can come after more lines have.
          if (following && (!handled.current || scrollTop >= pinnedTop.current)) return;
          setFollowing(scrollHeight - scrollTop - clientHeight < ROW_PX);
        }}
      >
        {!lines.length && <p class="loading">{placeholder}</p>}
        <div style={{ height: `${lines.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
          {lines.slice(first, first + rows + 2 * SPARE_ROWS).map((line, at) => (
            <div key={first + at} class="log-line">
              <span class="log-time wide-only">{CLOCK.format(line.time)}</span>
              <span class="log-replica">{line.replica}</span>
              <span class="log-text">
                <Marked text={line.text} pattern={pattern} />
              </span>
            </div>
          ))}
        </div>
      </div>
      {!following && (
        <button type="button" onClick={() => setFollowing(true)}>
          Go to the end
        </button>
      )}
    </div>
  );
}
