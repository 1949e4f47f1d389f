import type { VNode } from "preact";
import type { Run } from "../api/types";
import { Bars } from "../parts/Bars";
import { EXPLANATIONS } from "../parts/fields";
import { count, figure } from "../parts/format";
import { Card } from "../parts/layout";
import { colour, colourOf } from "../parts/letters";
import { Plot } from "../parts/Plot";
import { Ladder } from "./Memory";

function ValueCases({ run: { value_cases: cases, latency } }: { run: Run }): VNode | null {
  if (!cases?.length) return null;
  const usual = latency
    ? [
        {
          name: cases.some((one) => one.class === "later") ? "This run’s operands and data" : "This run’s operands",
          value: latency.cycles,
          of: latency,
          colour: colour(0),
          remark: `${figure(latency.ns)} ns`,
        },
      ]
    : [];
  const bars = cases.map(({ class: kind, operand, value, cycles, ns }) => ({
    name:
      kind === "later" ? (
        "Once the code has changed the data"
      ) : (
        <span class="clip">
          <code>{`${operand} = ${value}`}</code> <small>{kind}</small>
        </span>
      ),
    value: cycles,
    colour: colour(1),
    remark: `${figure(ns)} ns`,
  }));
  return (
    <Card title="Cost depends on the values" about="latency in cycles">
      <Bars label="Latency by value" bars={[...usual, ...bars]} />
    </Card>
  );
}

interface Props {
  run: Run;
  /** Tells the run from others on the page. */
  letter?: string;
}

function OperandLatency({ run, letter }: Props): VNode | null {
  if (!run.operand_latency?.length) return null;
  const bars = run.operand_latency.map(({ operand, cycles, ns }) => ({
    name: <code>{operand}</code>,
    value: cycles,
    colour: colourOf(letter ?? "A"),
    remark: ns !== null && `${figure(ns)} ns`,
    absent: cycles === null ? "no proved figure" : "",
  }));
  return (
    <Card letter={letter} title="Latency from each operand" about="cycles to the result">
      <Bars label="Latency by operand" bars={bars} />
    </Card>
  );
}

function Parallelism({ run, letter }: Props): VNode | null {
  if (!run.parallelism?.length) return null;
  const series = [...Map.groupBy(run.parallelism, ({ chains }) => chains)].map(([chains, points], index) => ({
    name: count(chains, "independent chain"),
    colour: colour(index),
    points: points
      .map(({ warps, per_cycle_per_sm: rate }) => ({
        x: warps,
        y: rate,
        tip: `${count(warps, "warp")}, ${count(chains, "chain")}: ${figure(rate)} /cycle/SM`,
      }))
      .sort((a, b) => a.x - b.x),
  }));
  return (
    <Card letter={letter} title="Parallelism" about="how much of it hides the latency">
      <Plot x={{ title: "Warps on the SM", log: true }} y={{ title: "Evaluations per cycle per SM" }} series={series} />
    </Card>
  );
}

/** What the request's `explain` asked for. */
export function Explained({ run, letter }: Props): VNode {
  const answers: Record<string, unknown[] | null> = { operands: run.operand_latency, parallelism: run.parallelism };
  const ended = run.status === "measured" || run.status === "compiled";
  const missing = ended ? (run.request.explain ?? []).filter((topic) => !answers[topic]?.length) : [];
  return (
    <>
      <OperandLatency run={run} letter={letter} />
      <Parallelism run={run} letter={letter} />
      {missing.map((topic) => (
        <Card key={topic} letter={letter} title={EXPLANATIONS[topic] ?? topic}>
          <p class="line muted">
            {run.status === "compiled" ? "Not measured: that takes a GPU." : "There is no proved figure for this."}
          </p>
        </Card>
      ))}
    </>
  );
}

/** The measurements that only some runs have. */
export function Explanations({ run }: { run: Run }): VNode {
  return (
    <div class="columns wide">
      <Ladder run={run} />
      <ValueCases run={run} />
      <Explained run={run} />
    </div>
  );
}
