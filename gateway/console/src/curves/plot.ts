// The drawing of one chart, by uPlot.
import uPlot from "uplot";
import { theme } from "../theme";
import { COLOURS, colourOf } from "../ui/colours";
import { axisLabels, type Points, type Range } from "./values";

export const HEIGHT_PX = 200;

export interface Curve extends Points {
  id: string;
  label: string;
  /** The experiment's place among those shown, which gives it one colour in every chart. */
  place: number;
}

/** What the plot reads each time that it is drawn. */
export interface Scene {
  curves: Curve[];
  steps: Range;
  values?: Range;
  onCursor: (step: number | undefined) => void;
  onZoom: (steps: Range | undefined) => void;
}

/** A value that cannot be drawn leaves a gap. */
export function aligned(curves: Curve[], isLog: boolean): uPlot.AlignedData {
  return uPlot.join(
    curves.map(({ steps, values }) => [
      steps,
      values.map((value) => (typeof value === "number" && (!isLog || value > 0) ? value : null)),
    ]),
  );
}

/** Puts a cross along the top wherever a curve is NaN or infinite. */
function markNotFinite(plot: uPlot, curves: Curve[]): void {
  const { ctx, bbox } = plot;
  const arm = 3 * devicePixelRatio;
  const marked = curves.filter(({ values }) => values.some((value) => typeof value !== "number"));
  ctx.save();
  ctx.lineWidth = 1.5 * devicePixelRatio;
  ctx.setLineDash([]);
  marked.forEach(({ steps, values, place }, row) => {
    const y = bbox.top + 2.5 * arm * (row % 4);
    let last = -Infinity;
    ctx.strokeStyle = colourOf(place);
    ctx.beginPath();
    steps.forEach((step, at) => {
      const x = plot.valToPos(step, "x", true);
      const isInside = x >= bbox.left - 1 && x <= bbox.left + bbox.width + 1;
      if (typeof values[at] === "number" || !isInside || x - last < 4 * arm) return;
      last = x;
      for (const side of [-arm, arm]) {
        ctx.moveTo(x - arm, y - side);
        ctx.lineTo(x + arm, y + side);
      }
    });
    ctx.stroke();
  });
  ctx.restore();
}

function padded(range: Range | undefined, isLog: boolean): Range {
  const [low, high] = range ?? [1, 1];
  if (isLog) {
    const factor = high > low ? (high / low) ** 0.05 : 2;
    return [low / factor, Math.min(high * factor, Number.MAX_VALUE)];
  }
  // Ticks cannot be placed in a range that is lost in the rounding of its ends.
  const least = Math.max(Math.abs(high), Math.abs(low)) * 1e-10;
  const margin = high - low > least ? (high - low) * 0.06 : Math.abs(high) * 0.1 || 1;
  return [low - margin, high + margin];
}

/** About four round values between `low` and `high`, of any size. */
function linearTicks(low: number, high: number): number[] {
  const rough = (high - low) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find((each) => each * power >= rough) ?? 10) * power;
  const first = Math.ceil(low / step);
  const amount = Math.min(Math.floor(high / step) - first + 1, 8);
  return Array.from({ length: amount || 0 }, (_, at) => (first + at) * step);
}

function logTicks(low: number, high: number): number[] {
  const [from, to] = [Math.log10(low), Math.log10(high)];
  if (to - from < 1) return linearTicks(low, high);
  if (to - from > 4)
    return linearTicks(from, to)
      .filter(Number.isInteger)
      .map((each) => 10 ** each);
  const multiples = to - from < 2.5 ? [1, 3] : [1];
  return [0, 1, 2, 3, 4]
    .flatMap((at) => multiples.map((each) => each * 10 ** (Math.floor(from) + at)))
    .filter((tick) => tick >= low && tick <= high);
}

export function createPlot(parent: HTMLElement, scene: () => Scene, isLog: boolean): uPlot {
  const dark = theme.peek() === "dark";
  const axis: uPlot.Axis = {
    stroke: dark ? "#99a3b5" : "#5d687b",
    grid: { stroke: dark ? "#262d3a" : "#edf0f4", width: 1 },
    ticks: { show: false },
    font: `11px ${getComputedStyle(parent).fontFamily}`,
  };
  const options: uPlot.Options = {
    width: parent.clientWidth,
    height: HEIGHT_PX,
    padding: [10, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { setScale: false }, bind: { dblclick: () => () => null } },
    scales: {
      x: {
        time: false,
        range() {
          const [first, last] = scene().steps;
          return first < last ? [first, last] : [first - 1, last + 1];
        },
      },
      y: { distr: isLog ? 3 : 1, range: () => padded(scene().values, isLog) },
    },
    axes: [
      { ...axis, size: 26, space: 70 },
      {
        ...axis,
        size: (_, labels) => 18 + 6.5 * Math.max(3, ...(labels ?? []).map(({ length }) => length)),
        // The library looks for a step in a table, and draws no axis for a range beyond that.
        incrs: (_, __, low, high) => [isLog ? 1 : (high - low) / 4],
        space: 1,
        splits: (_, __, low, high) => (isLog ? logTicks(low, high) : linearTicks(low, high)),
        filter: (_, ticks) => ticks,
        values: (_, ticks) => axisLabels(ticks),
      },
    ],
    series: [
      {},
      ...scene().curves.map(({ place }) => ({
        stroke: colourOf(place),
        dash: place < COLOURS.length ? [] : [6, 4],
        width: 1.75,
      })),
    ],
    hooks: {
      draw: [(plot) => markNotFinite(plot, scene().curves)],
      setCursor: [
        ({ cursor: { idx }, data }) => scene().onCursor(idx == null ? undefined : data[0][idx]),
      ],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          if (width < 4) return;
          scene().onZoom([plot.posToVal(left, "x"), plot.posToVal(left + width, "x")]);
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
        },
      ],
    },
  };
  const plot = new uPlot(options, aligned(scene().curves, isLog), parent);
  plot.over.addEventListener("dblclick", () => scene().onZoom(undefined));
  return plot;
}
