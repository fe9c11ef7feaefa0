import { useMemo, useRef, useState } from "preact/hooks";
import { pause, useTask } from "../api/live";
import { amend, parameter } from "../router";
import { Icon } from "../ui/icons";
import { Failure } from "../ui/states";
import { count } from "../words";
import { type Excerpts, LogTail, MAX_MATCHES, type Selection, searchWholeLog } from "./log_source";
import { LogView } from "./log_view";
import type { Line } from "./terminal";

const REDRAW_MS = 120;
const TYPING_PAUSE_MS = 400;
const NO_LINES: Line[] = [];

interface Props {
  selection: Selection;
  replicas: number;
  /** Whether the attempt has ended. */
  ended: boolean;
}

function useTail({ selection, replicas, ended }: Props) {
  const [tail] = useState(() => new LogTail(selection, replicas));
  const hasEnded = useRef(ended);
  hasEnded.current = ended;
  const { value, error } = useTask<{ lines: Line[]; state: LogTail["state"] }>(
    async (signal, show) => {
      let timer: ReturnType<typeof setTimeout> | undefined;
      const redraw = () => {
        clearTimeout(timer);
        timer = undefined;
        show({ lines: tail.log.lines(), state: tail.state });
      };
      const redrawSoon = () => {
        timer ??= setTimeout(redraw, REDRAW_MS);
      };
      await tail.follow(signal, () => hasEnded.current, redrawSoon);
      redraw();
    },
    [],
  );
  const { lines = NO_LINES, state = "loading" } = value ?? {};
  return {
    lines,
    state,
    error,
    numbered: !tail.lacksStart,
    isWhole: !tail.lacksStart && !tail.log.trimmed,
  };
}

/** For a log that is longer than the page holds. With no pattern it does nothing. */
function useExcerpts(selection: Selection, pattern: RegExp | undefined) {
  const { value, error } = useTask<Excerpts & { pattern: RegExp }>(
    async (signal, show) => {
      if (!pattern) return;
      await pause(TYPING_PAUSE_MS);
      await searchWholeLog(selection, pattern, signal, (found) => show({ ...found, pattern }));
    },
    [pattern],
  );
  const none: Excerpts = { lines: NO_LINES, searched: 0, state: "searching" };
  return { excerpts: pattern && (value?.pattern === pattern ? value : none), error };
}

function statusOf(tail: ReturnType<typeof useTail>, excerpts: Excerpts | undefined): string {
  if (excerpts) {
    const searched = count(excerpts.searched, "line");
    return {
      searching: `Searching the whole log: ${searched} so far…`,
      done: `The matches in all ${searched}, each with the lines around it`,
      full: `The first ${MAX_MATCHES.toLocaleString("en")} matches, each with the lines around it`,
    }[excerpts.state];
  }
  const lines = count(tail.lines.length, "line");
  const state = { loading: ", loading…", live: ", live", ended: "" }[tail.state];
  return tail.isWhole ? lines + state : `The last ${lines}${state}. Search and Download cover all.`;
}

/** One selection's log, with its search. */
export function LogPane(props: Props) {
  const search = parameter("q");
  const pattern = useMemo(
    () => (search ? new RegExp(search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i") : undefined),
    [search],
  );
  const tail = useTail(props);
  const { excerpts, error } = useExcerpts(props.selection, tail.isWhole ? undefined : pattern);
  const lines = excerpts?.lines ?? tail.lines;
  const matches = useMemo(
    () => (pattern ? lines.flatMap(({ text }, at) => (pattern.test(text) ? [at] : [])) : []),
    [lines, pattern],
  );
  const [position, setPosition] = useState({ search, place: 0, moves: 0 });
  const place = position.search === search ? Math.min(position.place, matches.length - 1) : 0;
  const move = (by: number) => {
    const next = (place + by + matches.length) % matches.length;
    if (matches.length) setPosition({ search, place: next, moves: position.moves + 1 });
  };
  const box = useRef<HTMLInputElement>(null);
  const isSearching = excerpts ? excerpts.state === "searching" : tail.state === "loading";
  const verdict = isSearching ? "Searching…" : "No line matches";
  const silence = {
    loading: "Loading…",
    live: "Waiting for output…",
    ended: "There was no output.",
  };
  return (
    <>
      <search class="log-search">
        <input
          ref={box}
          type="search"
          name="q"
          aria-label="Search the log"
          placeholder="Search the log"
          value={search}
          onInput={(event) => amend({ q: event.currentTarget.value })}
          onKeyDown={({ key, shiftKey }) => key === "Enter" && move(shiftKey ? -1 : 1)}
        />
        {pattern && (
          <>
            <span id="matches" class="muted number" role="status">
              {matches.length ? `${place + 1} of ${matches.length.toLocaleString("en")}` : verdict}
            </span>
            <button
              type="button"
              class="quiet"
              aria-label="Previous match"
              onClick={() => move(-1)}
            >
              <Icon name="up" />
            </button>
            <button type="button" class="quiet" aria-label="Next match" onClick={() => move(1)}>
              <Icon name="down" />
            </button>
          </>
        )}
        <label class="row">
          <input
            type="checkbox"
            name="wrap"
            checked={Boolean(parameter("wrap"))}
            onChange={({ currentTarget }) => amend({ wrap: currentTarget.checked ? "1" : "" })}
          />
          Wrap
        </label>
      </search>
      <Failure error={tail.error ?? error} />
      <LogView
        key={Boolean(excerpts)}
        lines={lines}
        pattern={pattern}
        current={matches[place]}
        jump={JSON.stringify([search, position.moves, matches.length > 0])}
        numbered={Boolean(excerpts) || tail.numbered}
        showsReplicas={props.replicas > 1}
        wraps={Boolean(parameter("wrap"))}
        placeholder={excerpts ? verdict : silence[tail.state]}
        onFind={() => box.current?.select()}
      />
      <p id="log-count" class="help">
        {statusOf(tail, excerpts)}
      </p>
    </>
  );
}
