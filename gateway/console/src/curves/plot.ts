// The drawing of one chart, by uPlot.
import uPlot from "uplot";
import { theme } from "../theme";
import { COLOURS, colourOf } from "../ui/colours";
import type { ValueScale } from "./value_scale";
import type { Points, Range } from "./values";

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
  scale: ValueScale;
  onCursor: (step: number | undefined) => void;
  onZoom: (steps: Range | undefined) => void;
}

/** A value that cannot be drawn leaves a gap. */
export function aligned({ curves, scale }: Scene): uPlot.AlignedData {
  return uPlot.join(curves.map(({ steps, values }) => [steps, values.map(scale.heightOf)]));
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

export function createPlot(parent: HTMLElement, scene: () => Scene): uPlot {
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
      y: { range: () => [0, 1] },
    },
    axes: [
      { ...axis, size: 26, space: 70 },
      {
        ...axis,
        size: (_, labels) => 18 + 6.5 * Math.max(3, ...(labels ?? []).map(({ length }) => length)),
        splits: () => scene().scale.ticks,
        values: () => scene().scale.labels,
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
  const plot = new uPlot(options, aligned(scene()), parent);
  plot.over.addEventListener("dblclick", () => scene().onZoom(undefined));
  return plot;
}
