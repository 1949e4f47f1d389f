import type { VNode } from "preact";
import { runAddress } from "../app/router";
import { Bars } from "../parts/Bars";
import { rates, sentence, whole } from "../parts/format";
import { Badge, Card } from "../parts/layout";
import { colourOf } from "../parts/letters";
import { type Contender, lettersOf } from "./contenders";
import type { Comparison, Measure, Ranked } from "./types";

const UNITS = {
  latency: { cycles: "cycles, lower is better", time: "ns, lower is better" },
  throughput: { cycles: "per cycle per SM, higher is better", time: "billions a second, higher is better" },
};

function valueOf({ latency, throughput }: Contender, measure: Measure, basis: Comparison["basis"]): number | undefined {
  if (measure === "latency") return basis === "cycles" ? latency?.cycles : latency?.ns;
  const perSecond = throughput?.per_second;
  return basis === "cycles" ? throughput?.per_cycle_per_sm : perSecond ? perSecond / 1e9 : undefined;
}

function whyAbsent({ verdict, status, estimate }: Contender, measure: Measure): string {
  if (verdict === "free") return "free: no instruction";
  if (status === "failed" || status === "cancelled") return status;
  if (measure === "latency" && estimate?.cycles) return `not measured (estimate: ${whole(estimate.cycles)} cycles)`;
  return status === "compiled" ? "not measured" : "no proved figure";
}

function Standing({ ranked }: { ranked: Ranked | null }): VNode | null {
  if (!ranked?.standing) return null;
  const { standing, ratio } = ranked;
  if (standing === "baseline") return <>baseline</>;
  if (standing === "same_code") return <>same machine code</>;
  if (standing === "no_clear_difference") return <>no clear difference</>;
  const factor = ratio ? Math.max(ratio, 1 / ratio) : null;
  return (
    <span class={standing}>
      {factor?.toFixed(factor < 10 ? 2 : 1).concat("× ")}
      {standing}
    </span>
  );
}

const LEFT_OUT: Record<string, string> = { over: "over the error budget", unchecked: "error not measured" };

export function ContenderName({ contender }: { contender: Contender }): VNode {
  return (
    <a class="plain beside" href={runAddress(contender)} title={contender.label}>
      <Badge letter={contender.letter} />
      <span class={contender.run.title ? "clip" : "clip mono"}>{contender.label}</span>
    </a>
  );
}

interface Props {
  measure: Measure;
  comparison: Comparison;
  contenders: Contender[];
  /** A variant has been edited since, so no winner is named. */
  outdated?: boolean;
}

/** The winner on one measure, and a bar for each run. */
export function Ranking({ measure, comparison: { basis, winners }, contenders, outdated }: Props): VNode {
  const { outcome, runs } = winners[measure];
  const message = winners[measure].message.replace("x as fast as", "× as fast as");
  const title = measure === "latency" ? "Latency" : "Throughput";
  const winner = outcome === "winner" && contenders.find(({ index }) => index === runs[0]);
  const startsWithName = contenders.some(({ label }) => message.startsWith(label));
  const ownListings = contenders.filter((contender) => contender[measure]?.sass);
  const bars = contenders.map((contender) => ({
    name: <ContenderName contender={contender} />,
    value: valueOf(contender, measure, basis),
    of: contender[measure],
    colour: colourOf(contender.letter),
    faint: !!LEFT_OUT[contender.error_budget ?? ""],
    range: measure === "latency" && basis === "cycles" ? contender.latency?.range : null,
    remark: (
      <>
        <Standing ranked={contender[measure]} />
        <span class="block left-out">{contender[measure] && LEFT_OUT[contender.error_budget ?? ""]}</span>
        {measure === "throughput" &&
          rates(contender.run.throughput).map((text) => (
            <span key={text} class="block">
              {text}
            </span>
          ))}
      </>
    ),
    absent: whyAbsent(contender, measure),
  }));
  return (
    <Card title={title} about={UNITS[measure][basis]}>
      {outdated ? (
        <p class="line">Run again for a winner.</p>
      ) : (
        <p class="line finding">
          {winner && <Badge letter={winner.letter} />}{" "}
          {sentence(startsWithName ? message : message.charAt(0).toUpperCase() + message.slice(1))}
        </p>
      )}
      <Bars label={`${title} of each run`} bars={bars} />
      {bars.some(({ range }) => range) && (
        <footer>A line across a bar is the range over placements of the data; the bar is their mean.</footer>
      )}
      {ownListings.length > 0 && (
        <footer>
          For {lettersOf(ownListings)}, this figure is for other instructions than the SASS below. The run’s page lists
          them.
        </footer>
      )}
    </Card>
  );
}
