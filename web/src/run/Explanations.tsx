import type { VNode } from "preact";
import type { Run } from "../api/types";
import { Bars } from "../parts/Bars";
import { count, figure } from "../parts/format";
import { Card, colour } from "../parts/layout";
import { Plot } from "../parts/Plot";

function ValueCases({ run: { value_cases: cases, latency } }: { run: Run }): VNode | null {
  if (!cases?.length) return null;
  const usual = latency
    ? [{ name: "This run’s operands", value: latency.cycles, colour: colour(0), remark: `${figure(latency.ns)} ns` }]
    : [];
  const bars = cases.map(({ class: kind, operand, value, cycles, ns }) => ({
    name: (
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

function OperandLatency({ run }: { run: Run }): VNode | null {
  if (!run.operand_latency?.length) return null;
  const bars = run.operand_latency.map(({ operand, cycles, ns }) => ({
    name: <code>{operand}</code>,
    value: cycles,
    colour: colour(0),
    remark: ns !== null && `${figure(ns)} ns`,
    absent: cycles === null ? "no proved figure" : "",
  }));
  return (
    <Card title="Latency from each operand" about="cycles to the result">
      <Bars label="Latency by operand" bars={bars} />
    </Card>
  );
}

function Parallelism({ run }: { run: Run }): VNode | null {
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
    <Card title="Parallelism" about="how much of it hides the latency">
      <Plot x={{ title: "Warps on the SM", log: true }} y={{ title: "Evaluations per cycle per SM" }} series={series} />
    </Card>
  );
}

/** The measurements that only some runs have. */
export function Explanations({ run }: { run: Run }): VNode {
  return (
    <div class="columns wide">
      <ValueCases run={run} />
      <OperandLatency run={run} />
      <Parallelism run={run} />
    </div>
  );
}
