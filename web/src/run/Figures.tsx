import type { VNode } from "preact";
import { isPending } from "../api/follow";
import type { Run } from "../api/types";
import { figure, metric, NO_FIGURE, rates, spread, whole } from "../parts/format";
import { Margin } from "../parts/Margin";

interface TileProps {
  name: string;
  value: number | null | undefined;
  unit: string;
  of: Run["latency" | "throughput"];
  detail: string;
  /** The same figure in other units. */
  also?: string;
  meaning: string;
}

function Tile({ name, value, unit, of, detail, also, meaning }: TileProps): VNode {
  return (
    <div class="tile" role="group" aria-label={name} title={meaning}>
      <h3>{name}</h3>
      <p>
        {typeof value === "number" ? (
          <>
            <b>{figure(value)}</b> {unit} <Margin of={of} />
          </>
        ) : (
          <b class="muted">{NO_FIGURE}</b>
        )}
      </p>
      {also && <small class="rates">{also}</small>}
      <small>{detail}</small>
    </div>
  );
}

function whyAbsent(run: Run): string {
  if (isPending(run)) return "waiting";
  if (run.verdict === "free") return "nothing to time";
  return run.status === "compiled" ? "not measured" : "no proved figure";
}

/** Latency, time and throughput. An estimate is shown only where there is no measurement, and named as one. */
export function Figures({ run }: { run: Run }): VNode | null {
  const { latency, throughput } = run;
  if ((run.status === "failed" || run.status === "cancelled") && !latency && !throughput) return null;
  const estimate = !latency && !isPending(run) && run.estimate?.cycles;
  const backToBack = latency?.kind === "back_to_back";
  const within = run.launch?.same_blocks ? "one block" : "one warp";
  return (
    <div class="figures">
      <Tile
        name={backToBack ? "Back to back" : "Latency"}
        value={latency?.cycles}
        unit="cycles"
        of={latency}
        detail={latency ? spread(latency.spread) : estimate ? `estimate: ${whole(estimate)} cycles` : whyAbsent(run)}
        meaning={
          backToBack
            ? `There is no result to wait for: this is the time between evaluations in ${within}`
            : `From the operands being ready to the result being ready, in ${within}. An estimate comes from stall counts`
        }
      />
      <Tile
        name="Time"
        value={latency?.ns}
        unit="ns"
        of={latency}
        detail={latency ? `at ${whole(run.clock_mhz)} MHz` : whyAbsent(run)}
        meaning="The same, at the clock measured during this run"
      />
      <Tile
        name="Throughput"
        value={throughput?.per_cycle_per_sm}
        unit="/cycle/SM"
        of={throughput}
        also={rates(throughput).join(" · ")}
        detail={
          throughput
            ? (throughput.per_second ? `${metric(throughput.per_second)}/s · ` : "") + spread(throughput.spread)
            : whyAbsent(run)
        }
        meaning="Evaluations in each cycle on a full SM, counted by thread, and in each second on the whole GPU"
      />
    </div>
  );
}
