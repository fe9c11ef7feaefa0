import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type uPlot from "uplot";
import { link } from "../router";
import { theme } from "../theme";
import { colourOf } from "../ui/colours";
import { figure } from "../words";
import { aligned, type Curve, createPlot, HEIGHT_PX, type Scene } from "./plot";
import { valueScale } from "./value_scale";
import { drawable, fittedRange, type Range, valueAtStep } from "./values";

function usePlot(scene: Scene) {
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const latest = useRef(scene);
  latest.current = scene;
  const { curves, scale } = scene;
  useEffect(() => {
    const parent = element.current as HTMLElement;
    const made = createPlot(parent, () => latest.current);
    plot.current = made;
    const observer = new ResizeObserver(() =>
      made.setSize({ width: parent.clientWidth, height: HEIGHT_PX }),
    );
    observer.observe(parent);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [theme.value, curves.map(({ place }) => place).join()]);
  useEffect(() => {
    plot.current?.setData(aligned(scene));
  }, [scale]);
  return element;
}

function Legend({ curves, step }: { curves: Curve[]; step: number }) {
  return (
    <ul class="legend">
      {curves.map((curve) => {
        const value = valueAtStep(curve, step);
        const last = curve.steps.at(-1) ?? step;
        return (
          <li key={curve.id}>
            <span class="swatch" style={{ background: colourOf(curve.place) }} />
            <a href={link(`experiments/${curve.id}`)}>{curve.label}</a>
            {last < step && <span class="help">last at step {last.toLocaleString("en")}</span>}
            <strong class={typeof value === "string" ? "not-finite" : undefined}>
              {figure(value)}
            </strong>
          </li>
        );
      })}
    </ul>
  );
}

interface Props {
  name: string;
  curves: Curve[];
  /** Whether to name the experiments. */
  compares: boolean;
}

/** One metric of one or more experiments. Dragging zooms in, and a double click out. */
export function Chart({ name, curves, compares }: Props) {
  const [isLog, setLog] = useState(false);
  const [trims, setTrims] = useState(true);
  const [zoom, onZoom] = useState<Range>();
  const [cursor, onCursor] = useState<number>();
  const { steps, last, scale, diverged } = useMemo(() => {
    const first = Math.min(...curves.map((each) => each.steps[0] ?? Infinity));
    const last = Math.max(...curves.map((each) => each.steps.at(-1) ?? -Infinity));
    const steps = zoom ?? ([first, last] as Range);
    const drawn = curves.map((each) => drawable(each, steps, isLog));
    const { range, diverged } = fittedRange(drawn, trims);
    return { steps, last, diverged, scale: valueScale(range, isLog) };
  }, [curves, zoom, isLog, trims]);
  const element = usePlot({ curves, steps, scale, onCursor, onZoom });
  // Away from the cursor, the values are those at the last step of any curve.
  const step = cursor ?? last;
  const has = (test: (value: number | string) => boolean) =>
    curves.some(({ values }) => values.some(test));
  const value = curves[0] && valueAtStep(curves[0], step);
  return (
    <figure class="card chart" aria-label={name}>
      <figcaption>
        <strong>{name}</strong>
        {!compares && (
          <span class={typeof value === "string" ? "not-finite" : "latest"}>{figure(value)}</span>
        )}
        <span class="help step">at step {step.toLocaleString("en")}</span>
        {zoom && (
          <button type="button" class="small" onClick={() => onZoom(undefined)}>
            Zoom out
          </button>
        )}
        <button type="button" class="small" aria-pressed={isLog} onClick={() => setLog(!isLog)}>
          Log scale
        </button>
      </figcaption>
      <div ref={element} />
      {compares && <Legend curves={curves} step={step} />}
      <div class="help notes">
        {has((each) => typeof each === "string") && <p>× marks a value that is NaN or infinite.</p>}
        {isLog && has((each) => Number(each) <= 0) && <p>Values of 0 or less are not drawn.</p>}
        {diverged.length > 0 && (
          <p>
            {trims && `Off the scale: ${diverged.map((at) => curves[at]?.label).join(", ")}. `}
            <button type="button" class="link" onClick={() => setTrims(!trims)}>
              {trims ? "Fit every curve" : "Fit the curves that did not diverge"}
            </button>
          </p>
        )}
      </div>
    </figure>
  );
}
