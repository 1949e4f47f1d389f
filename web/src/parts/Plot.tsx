import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { navigate } from "../app/router";
import { type Axis, makeScale } from "./scale";

export interface Point {
  x: number;
  /** Infinity is drawn above the scale, and off its curve. */
  y: number;
  /** What the pointer or the arrow keys bring up. */
  tip: string;
  label?: string;
  address?: string;
}

export interface Series {
  name: string;
  colour: string;
  points: Point[];
}

interface Props {
  x: Axis;
  y: Axis;
  series: Series[];
  kind?: "lines" | "steps" | "dots";
}

const HEIGHT = 260;
const MARGIN = { top: 30, right: 24, bottom: 44, left: 56 };
const MOST_DOTS = 64;
const ABOVE_THE_SCALE = 8;

export function Plot({ x, y, series, kind = "lines" }: Props): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [active, setActive] = useState(-1);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const points = series.flatMap((one) => one.points.map((point) => ({ ...point, colour: one.colour })));
  const right = width - MARGIN.right;
  const bottom = HEIGHT - MARGIN.bottom;
  const across = makeScale(
    x,
    points.map((point) => point.x),
    [MARGIN.left, right],
    Math.max(2, Math.floor(width / 80)),
  );
  const up = makeScale(y, points.map((point) => point.y).filter(Number.isFinite), [bottom, MARGIN.top], 5);
  const height = (point: Point): number => (point.y === Infinity ? MARGIN.top - ABOVE_THE_SCALE : up.place(point.y));
  const chosen = points[active];

  const path = (line: Point[]): string =>
    line
      .map((point, index) => {
        const at = (offset: number): string =>
          `${across.place(point.x + offset).toFixed(1)},${up.place(point.y).toFixed(1)}`;
        if (point.y === Infinity) return "";
        if (kind === "lines") return `${Number.isFinite(line[index - 1]?.y) ? "L" : "M"}${at(0)}`;
        return `${line[index - 1]?.x === point.x - 1 ? "L" : "M"}${at(-0.5)}L${at(0.5)}`;
      })
      .join("");

  const nearest = (event: MouseEvent): number => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const distances = points.map((point) =>
      Math.hypot(across.place(point.x) - event.clientX + box.left, (height(point) - event.clientY + box.top) / 3),
    );
    return distances.indexOf(Math.min(...distances));
  };
  const open = (): void => (chosen?.address === undefined ? undefined : navigate(chosen.address));
  // A finger cannot hover: its first tap brings up a point, and its second opens it.
  const onClick = (event: MouseEvent): void => (nearest(event) === active ? open() : setActive(nearest(event)));
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Enter") open();
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) setActive(((step < 0 ? Math.max(active, 0) : active) + step + points.length) % points.length);
  };

  return (
    <figure class="plot">
      <div ref={frame} class="plot-frame" style={{ height: `${HEIGHT}px` }}>
        {width > 0 && points.length > 0 && (
          <svg
            width={width}
            height={HEIGHT}
            role="img"
            aria-label={`${y.title} against ${x.title}`}
            tabindex={0}
            class={chosen?.address && "pointing"}
            onPointerMove={(event) => event.pointerType === "touch" || setActive(nearest(event))}
            onPointerLeave={(event) => event.pointerType === "touch" || setActive(-1)}
            onBlur={() => setActive(-1)}
            onKeyDown={onKeyDown}
            onClick={onClick}
          >
            {up.ticks.map(({ value, text }) => (
              <g key={value} transform={`translate(0,${up.place(value)})`}>
                <line class="grid" x1={MARGIN.left} x2={right} />
                <text x={MARGIN.left - 8} dy="0.32em" text-anchor="end">
                  {text}
                </text>
              </g>
            ))}
            {across.ticks.map(({ value, text }) => (
              <g key={value} transform={`translate(${across.place(value)},${bottom})`}>
                <line class="grid" y2={5} />
                <text y={19} text-anchor="middle">
                  {text}
                </text>
              </g>
            ))}
            <text class="axis" x={0} y={12}>
              {y.title}
            </text>
            <text class="axis" x={right} y={HEIGHT - 4} text-anchor="end">
              {x.title}
            </text>
            {series.map((one, index) => (
              <g key={index} style={{ color: one.colour }}>
                {kind !== "dots" && <path class="curve" d={path(one.points)} />}
                {kind !== "steps" &&
                  one.points
                    .filter(({ label }) => label || one.points.length <= MOST_DOTS)
                    .map((point, place) => (
                      <g key={place} transform={`translate(${across.place(point.x)},${height(point)})`}>
                        <circle r={kind === "dots" ? 5.5 : 3.5} />
                        {point.label && (
                          <text class="label" x={8} y={point.y === Infinity ? 4 : -7}>
                            {point.label}
                          </text>
                        )}
                      </g>
                    ))}
              </g>
            ))}
            {chosen && (
              <circle style={{ color: chosen.colour }} cx={across.place(chosen.x)} cy={height(chosen)} r={6.5} />
            )}
          </svg>
        )}
        <div
          class="tip"
          role="status"
          style={
            chosen && {
              left: `${across.place(chosen.x)}px`,
              top: `${height(chosen)}px`,
              translate: `${(-100 * across.place(chosen.x)) / width}% calc(-100% - 12px)`,
            }
          }
        >
          {chosen?.tip}
        </div>
      </div>
      {series.length > 1 && (
        <figcaption>
          {series.map((one, index) => (
            <span key={index}>
              <span class="dot" style={{ background: one.colour }} />
              <span>{one.name}</span>
            </span>
          ))}
        </figcaption>
      )}
    </figure>
  );
}
