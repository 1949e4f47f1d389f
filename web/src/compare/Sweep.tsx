import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Run } from "../api/types";
import { runAddress } from "../app/router";
import { figure, runName, sweepPoint, target, whole } from "../parts/format";
import { Card, colour, Switch } from "../parts/layout";
import { Plot, type Series } from "../parts/Plot";

function valueOn(run: Run, axis: string): string | undefined {
  return run.request.sweep?.[axis]?.[0]?.toString();
}

function valuesOn(runs: Run[], axis: string): string[] {
  return [...new Set(runs.flatMap((run) => valueOn(run, axis) ?? []))];
}

/** The macros that take several values in these runs, the longest sweep first. */
function axesOf(runs: Run[]): string[] {
  const lengths = [...new Set(runs.flatMap((run) => Object.keys(run.request.sweep ?? {})))].map((axis) => ({
    axis,
    length: valuesOn(runs, axis).length,
  }));
  return lengths
    .filter(({ length }) => length > 1)
    .sort((a, b) => b.length - a.length)
    .map(({ axis }) => axis);
}

export function isSweep(runs: Run[]): boolean {
  return axesOf(runs).length > 0;
}

/** A curve for each set of runs that differ only on the axis, named by what sets it apart from the others. */
function curvesOf(runs: Run[], axis: string): { name: string; runs: Run[] }[] {
  const swept = runs.filter((run) => valueOn(run, axis) !== undefined);
  const key = (run: Run): string => JSON.stringify({ ...run.request, sweep: sweepPoint(run, axis) });
  const traits = (run: Run | undefined): string[] =>
    run
      ? [runName(run), sweepPoint(run, axis), run.request.type ?? "", run.request.flags?.join(" ") ?? "", target(run)]
      : [];
  const curves = [...Map.groupBy(swept, key).values()]
    .flatMap((curve) =>
      new Set(curve.flatMap(({ gpu }) => gpu?.name ?? [])).size > 1
        ? [...Map.groupBy(curve, target).values()]
        : [curve],
    )
    .map((curve) => ({ runs: curve, traits: traits(curve[0]) }));
  return curves.map((curve) => ({
    runs: curve.runs,
    name:
      curve.traits
        .filter((trait, index) => trait && curves.some((other) => other.traits[index] !== trait))
        .join(", ") ||
      (curve.traits[0] ?? ""),
  }));
}

const MEASURES = [
  { title: "Latency", format: figure, unit: "cycles", of: (run: Run) => run.latency?.cycles },
  { title: "Throughput", format: figure, unit: "per cycle per SM", of: (run: Run) => run.throughput?.per_cycle_per_sm },
  { title: "Instructions", format: whole, unit: "in one evaluation", of: (run: Run) => run.sass?.instructions },
];

/** Latency and throughput against a macro of the sweep; where nothing was timed, the count of instructions. */
export function SweepCurves({ runs }: { runs: Run[] }): VNode | null {
  const axes = axesOf(runs);
  const [chosen, choose] = useState("");
  const axis = axes.includes(chosen) ? chosen : axes[0];
  if (axis === undefined) return null;

  const values = valuesOn(runs, axis);
  const numbers = values.map(Number);
  const numeric = numbers.every(Number.isFinite);
  const places = new Map(values.map((value, index) => [value, numeric ? Number(value) : index]));
  const sorted = numbers.toSorted((a, b) => a - b);
  const middle = sorted[Math.floor((sorted.length - 1) / 2)] ?? 0;
  const geometric = middle < (sorted.at(-1) ?? 0) / 4;
  const curves = curvesOf(runs, axis);

  const seriesOf = ({ of, unit, format }: (typeof MEASURES)[number]): Series[] =>
    curves.map((curve, index) => ({
      name: curve.name,
      colour: colour(index),
      points: curve.runs
        .flatMap((run) => {
          const [x, y] = [places.get(valueOn(run, axis) ?? ""), of(run)];
          if (x === undefined || y === undefined) return [];
          return [{ x, y, address: runAddress(run), tip: `${curve.name}\n${sweepPoint(run)}: ${format(y)} ${unit}` }];
        })
        .sort((a, b) => a.x - b.x),
    }));

  const shown = MEASURES.filter(({ of }) => runs.some((run) => of(run) !== undefined)).slice(0, 2);
  return (
    <div class="columns wide">
      {shown.map((measure) => (
        <Card
          key={measure.title}
          title={`${measure.title} against ${axis}`}
          actions={axes.length > 1 && <Switch label="Horizontal axis" options={axes} chosen={axis} choose={choose} />}
        >
          <Plot
            x={{ title: axis, log: geometric, names: numeric ? undefined : values }}
            y={{ title: measure.unit }}
            series={seriesOf(measure)}
          />
        </Card>
      ))}
    </div>
  );
}
