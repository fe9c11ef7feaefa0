import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { theme } from "../theme";

const HEIGHT_PX = 190;
const COLOURS = ["#3b74f0", "#e8761c", "#17a673", "#c653d6", "#dc4458", "#12a3bd", "#a08a12"];

export interface Curve {
  label: string;
  /** The experiment's place among those shown, which gives it one colour in every chart. */
  place: number;
  steps: number[];
  values: (number | string)[];
}

function colourOf(place: number): string {
  return COLOURS[place % COLOURS.length] as string;
}

function rounded(value: number | string | null | undefined): string {
  if (typeof value !== "number") return value ?? "–";
  const digits = Number(value.toPrecision(4));
  const size = Math.abs(digits);
  return size >= 1e6 || (size > 0 && size < 1e-3) ? digits.toExponential() : String(digits);
}

/** A value that is not finite leaves a gap. */
function aligned(curves: Curve[]): uPlot.AlignedData {
  return uPlot.join(
    curves.map(({ steps, values }) => [
      steps,
      values.map((v) => (typeof v === "number" ? v : null)),
    ]),
  );
}

function optionsFor(curves: Curve[], element: HTMLElement): uPlot.Options {
  const dark = theme.peek() === "dark";
  const axis: uPlot.Axis = {
    stroke: dark ? "#99a3b5" : "#5d687b",
    grid: { stroke: dark ? "#262d3a" : "#edf0f4", width: 1 },
    ticks: { show: false },
    font: `11px ${getComputedStyle(element).fontFamily}`,
  };
  return {
    width: element.clientWidth,
    height: HEIGHT_PX,
    scales: { x: { time: false } },
    axes: [
      { ...axis, size: 26 },
      { ...axis, size: 52, values: (_, splits) => splits.map(rounded) },
    ],
    series: [
      { label: "step", value: (plot, step) => step ?? plot.data[0][plot.data[0].length - 1] ?? "" },
      ...curves.map(
        ({ label, place }): uPlot.Series => ({
          label,
          stroke: colourOf(place),
          dash: place < COLOURS.length ? [] : [6, 4],
          width: 1.75,
          // Away from the cursor, the legend has the latest value.
          value: (plot, value, series, at) =>
            rounded(
              at === null ? [...(plot.data[series] ?? [])].findLast((v) => v != null) : value,
            ),
        }),
      ),
    ],
  };
}

/** One metric of one or more experiments. Dragging zooms in, and a double click out. */
export function Chart({ name, curves }: { name: string; curves: Curve[] }) {
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const layout = JSON.stringify([theme.value, curves.map(({ label, place }) => [label, place])]);
  useEffect(() => {
    const parent = element.current as HTMLElement;
    const made = new uPlot(optionsFor(curves, parent), aligned(curves), parent);
    plot.current = made;
    const observer = new ResizeObserver(() =>
      made.setSize({ width: parent.clientWidth, height: HEIGHT_PX }),
    );
    observer.observe(parent);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [layout]);
  useEffect(() => {
    const shown = plot.current;
    if (!shown) return;
    const [steps] = shown.data;
    // A plot has no range until it has first been drawn.
    const min = shown.scales.x?.min ?? -Infinity;
    const max = shown.scales.x?.max ?? Infinity;
    const zoomed = min > Number(steps[0]) || max < Number(steps[steps.length - 1]);
    shown.setData(aligned(curves), !zoomed);
    if (zoomed) shown.redraw();
  }, [curves]);
  return (
    <figure class="card chart">
      <figcaption>
        <strong>{name}</strong>
        {curves.length === 1 && <span class="latest">{rounded(curves[0]?.values.at(-1))}</span>}
      </figcaption>
      <div ref={element} />
    </figure>
  );
}
