import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { StoredSweep, Trial } from "../api/types";
import { link } from "../router";
import { figure } from "../words";
import { goalAxis, parameterAxis } from "./axes";
import { trialLabel } from "./trials";

const HEIGHT_PX = 280;
const MARGIN = { top: 38, bottom: 14, left: 72, right: 72 };
const LEAST_GAP_PX = 100;
const MAX_LINES = 1000;
const MAX_LABEL = 11;

interface Props {
  sweep: StoredSweep;
  /** The best first. */
  trials: Trial[];
  names: string[];
}

function shortened(text: string, most = MAX_LABEL): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** A line for each trial, through its parameters to its result. */
export function ParallelCoordinates({ sweep: { spec, goal }, trials: all, names }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(0);
  const [pointed, setPointed] = useState<Trial>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setRoom(entry?.contentRect.width ?? 0));
    observer.observe(frame.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  const trials = all.slice(0, MAX_LINES);
  const axes = [
    ...names.map((name) =>
      parameterAxis(name, trials, spec?.sweep?.parameters[name]?.scale === "log"),
    ),
    ...(goal ? [goalAxis(goal.metric, trials)] : []),
  ];
  const gaps = Math.max(axes.length - 1, 1);
  const gap = Math.max((room - MARGIN.left - MARGIN.right) / gaps, LEAST_GAP_PX);
  const x = (at: number) => MARGIN.left + at * gap;
  const y = (height: number) =>
    MARGIN.top + (1 - height) * (HEIGHT_PX - MARGIN.top - MARGIN.bottom);
  const pointsOf = (trial: Trial) =>
    axes
      .flatMap((axis, at) => {
        const height = axis.heightOf(trial);
        return height === undefined ? [] : `${x(at)},${y(height)}`;
      })
      .join(" ");
  const valued = trials.filter(({ value }) => typeof value === "number").length;
  const colourOf = ({ value }: Trial, rank: number) => {
    if (typeof value === "string") return "var(--bad)";
    if (goal && value === undefined) return "var(--edge)";
    return `color-mix(in oklab, #3b74f0, #d9b04a ${goal ? (100 * rank) / Math.max(valued - 1, 1) : 0}%)`;
  };
  const describe = (trial: Trial) =>
    trialLabel(trial, names) + (goal ? `: ${goal.metric} ${figure(trial.value)}` : "");
  const lines = trials.map((trial, rank) => (
    <a
      key={trial.number}
      href={link(`experiments/${trial.experimentId}`)}
      tabindex={-1}
      aria-label={describe(trial)}
      onPointerEnter={() => setPointed(trial)}
      onPointerLeave={() => setPointed(undefined)}
    >
      <polyline class="reach" points={pointsOf(trial)} />
      <polyline
        class={rank === 0 && goal ? "line best" : "line"}
        points={pointsOf(trial)}
        style={{ stroke: colourOf(trial, rank) }}
      />
    </a>
  ));
  return (
    <figure class="card padded">
      <div ref={frame} class="scrolls">
        <svg
          class="coordinates"
          width={x(gaps) + MARGIN.right}
          height={HEIGHT_PX}
          aria-label="Parallel coordinates"
        >
          {lines.reverse()}
          {axes.map(({ title, ticks }, at) => (
            <g key={title} class="axis" transform={`translate(${x(at)})`}>
              <text class="title" y={16} text-anchor="middle">
                {shortened(title, 18)}
              </text>
              <line y1={y(0)} y2={y(1)} />
              {ticks.map(({ height, label }) => (
                <text
                  key={height}
                  x={at && at === axes.length - 1 ? 7 : -7}
                  y={y(height) + 4}
                  text-anchor={at && at === axes.length - 1 ? "start" : "end"}
                >
                  {shortened(label)}
                </text>
              ))}
            </g>
          ))}
        </svg>
      </div>
      <figcaption class="help">
        {pointed
          ? describe(pointed)
          : `Each line is a trial${goal ? ": the bluer, the better" : ""}. A click opens it.`}
        {all.length > MAX_LINES && ` Only the best ${MAX_LINES} are drawn.`}
      </figcaption>
    </figure>
  );
}
