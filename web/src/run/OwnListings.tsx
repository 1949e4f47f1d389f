// The compiler may choose other instructions in a figure's timed kernel than for one evaluation.
import type { VNode } from "preact";
import type { Run, Sass } from "../api/types";
import { sassSize } from "../parts/format";
import { Card } from "../parts/layout";
import { OneEvaluation } from "./CodeCard";

export function ownListings(run: Run): { title: string; sass: Sass }[] {
  return (["latency", "throughput"] as const).flatMap((name) => {
    const sass = run[name]?.sass;
    return sass ? [{ title: `Timed for the ${name}`, sass }] : [];
  });
}

export function OwnListings({ run }: { run: Run }): VNode {
  return (
    <>
      {ownListings(run).map(({ title, sass }) => (
        <Card key={title} title={title} about={`${sassSize(sass)}; not the same as the machine code below`}>
          <OneEvaluation run={run} sass={sass} />
        </Card>
      ))}
    </>
  );
}
