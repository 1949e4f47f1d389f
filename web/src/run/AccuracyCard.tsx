import type { VNode } from "preact";
import type { Accuracy, Counterexample } from "../api/types";
import { Code } from "../code/Code";
import { count, magnitude, oneLine, percent, whole } from "../parts/format";
import { Card, Facts } from "../parts/layout";
import { colour } from "../parts/letters";
import { Plot } from "../parts/Plot";

export function assignments(operands: Record<string, string>): string[] {
  return Object.entries(operands).map(([name, value]) => `${name} = ${value}`);
}

function inputsTried({ exhaustive, inputs }: Accuracy): string {
  return exhaustive ? `all ${count(inputs, "input")}` : count(inputs, "sampled input");
}

/** The largest errors leave these out, so wherever one is shown they must be too. */
export function nonFiniteMismatches(accuracy: Accuracy): number {
  return (accuracy.nan_mismatches ?? 0) + (accuracy.infinity_mismatches ?? 0);
}

export function accuracyInBrief(accuracy: Accuracy): string {
  const { differing, differing_share: share, max_ulp: ulp } = accuracy;
  const others = nonFiniteMismatches(accuracy);
  const besides = others ? `, besides ${count(others, "result")} with a wrong NaN or infinity` : "";
  const error = ulp || others ? ` The largest error is ${magnitude(ulp)} ULP${besides}.` : "";
  if (differing === 0) return `Agrees with the reference on ${inputsTried(accuracy)}.${error}`;
  const part = share < 1e-4 ? whole(differing) : percent(share);
  return `Differs from the reference on ${part} of ${inputsTried(accuracy)}.${error}`;
}

export function counterexample(example: Counterexample | null | undefined): string {
  return example ? `${assignments(example.operands).join(", ")} gives ${example.got}, not ${example.expected}` : "";
}

export interface Profiled {
  name: string;
  colour: string;
  accuracy: Accuracy;
}

/** The largest error in each range of an operand, for runs over the same or different ranges. */
export function ErrorPlot({ runs }: { runs: Profiled[] }): VNode | null {
  const profiles = runs.flatMap(({ accuracy: { profile }, ...run }) =>
    profile?.bins.length ? [{ ...run, ...profile }] : [],
  );
  if (profiles.length === 0) return null;
  const lows = [...new Set(profiles.flatMap(({ bins }) => bins.map(({ low }) => Number(low))))].sort((a, b) => a - b);
  const places = new Map(lows.map((low, place) => [low, place]));
  const series = profiles.map(({ name, colour, bins, operand }) => ({
    name,
    colour,
    points: bins
      .flatMap(({ low, high, max_ulp: ulp }) => {
        const range = `${operand} from ${magnitude(Number(low))} to ${magnitude(Number(high))}`;
        return ulp === null
          ? []
          : [{ x: places.get(Number(low)) ?? 0, y: ulp, tip: `${name}\n${range}: ${magnitude(ulp)} ULP` }];
      })
      .sort((a, b) => a.x - b.x),
  }));
  return (
    <Plot
      kind="steps"
      x={{ title: [...new Set(profiles.map(({ operand }) => operand))].join(", "), names: lows.map(magnitude) }}
      y={{ title: "Largest error, ULP", log: true, floor: 0.1 }}
      series={series}
    />
  );
}

export function AccuracyCard({ accuracy }: { accuracy: Accuracy }): VNode {
  const worst = (value: number | null, example: Counterexample | null | undefined): VNode | false =>
    value !== null && (
      <>
        <b>{magnitude(value)}</b> <small class="mono block">{value > 0 && counterexample(example)}</small>
      </>
    );
  const mismatches = (value: number | null): string | false => accuracy.max_ulp !== null && whole(value);
  return (
    <Card
      title="Accuracy"
      about={
        <>
          against <Code text={oneLine(accuracy.reference)} />
        </>
      }
    >
      <p class="line">{accuracyInBrief(accuracy)}</p>
      <div class="halves">
        <Facts
          facts={[
            ["Largest ULP error", worst(accuracy.max_ulp, accuracy.worst?.ulp)],
            ["Largest absolute error", worst(accuracy.max_abs, accuracy.worst?.abs)],
            ["Largest relative error", worst(accuracy.max_rel, accuracy.worst?.rel)],
            ["Results that differ", whole(accuracy.differing)],
            ["First difference", accuracy.first_difference && <code>{counterexample(accuracy.first_difference)}</code>],
            ["NaN mismatches", mismatches(accuracy.nan_mismatches)],
            ["Infinity mismatches", mismatches(accuracy.infinity_mismatches)],
            ["Zero-sign mismatches", mismatches(accuracy.zero_sign_mismatches)],
          ]}
        />
        <ErrorPlot runs={[{ name: "This run", colour: colour(0), accuracy }]} />
      </div>
    </Card>
  );
}
