import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { API, callForText } from "../api/client";
import { isPending } from "../api/follow";
import { useResource } from "../api/hooks";
import type { Run } from "../api/types";
import { compareAddress } from "../app/router";
import { CopyMenu } from "../parts/CopyMenu";
import { count, letter, runName } from "../parts/format";
import { Card, useFirst } from "../parts/layout";
import { MOST_COMPARED, RunTable, SelectionBar, useSelection } from "../parts/RunTable";
import { Loading, Notice, Problem } from "../parts/states";
import { Agreement } from "./Agreement";
import { Diff } from "./Diff";
import { Differences } from "./Differences";
import { Ranking } from "./Ranking";
import { isSweep, SweepCurves } from "./Sweep";
import type { Comparison } from "./types";

const FIRST_ROWS = 50;

/** Ways to take away what `path`, which ends in "?" or "&", answers. */
function Exports({ path, name, page }: { path: string; name: string; page: string }): VNode {
  const items = [
    { name: "Link", file: `${name}.txt`, text: () => location.origin + page },
    { name: "Markdown", file: `${name}.md`, text: () => callForText(`${path}format=markdown`) },
  ];
  return (
    <>
      <CopyMenu items={items} />
      <a class="button" download={`${name}.csv`} href={`${API}${path}format=csv`}>
        CSV
      </a>
      {location.pathname === "/" && (
        <a class="button" href={page}>
          Open
        </a>
      )}
    </>
  );
}

function Findings({
  comparison,
  runs,
  places,
}: {
  comparison: Comparison;
  runs: Run[];
  places: number[];
}): VNode | null {
  const contenders = useMemo(
    () =>
      runs.flatMap((run, position) => {
        const index = comparison.runs.findIndex(({ id }) => id === run.id);
        const entry = comparison.runs[index];
        return entry ? [{ ...entry, run, index, place: places[position] ?? position }] : [];
      }),
    [comparison, runs, places],
  );
  const baseline = contenders.find(({ index }) => index === 0);
  if (!baseline) return null;
  return (
    <>
      {comparison.basis === "time" && (
        <Notice>These runs are from different models of GPU, so they are compared in time, not in cycles.</Notice>
      )}
      <div class="columns wide">
        <Ranking measure="latency" comparison={comparison} contenders={contenders} />
        <Ranking measure="throughput" comparison={comparison} contenders={contenders} />
      </div>
      <Agreement comparison={comparison} baseline={baseline} contenders={contenders} />
      <Diff baseline={baseline} contenders={contenders} />
      <Differences comparison={comparison} contenders={contenders} />
    </>
  );
}

interface ComparedProps {
  runs: Run[];
  /** For each run, the place that gives it its letter and colour. */
  places: number[];
  /** The first run, unless this is the id of another. */
  baseline: string | null;
  onBaseline: (id: string) => void;
}

/** The comparison of some runs, once they have all ended. */
export function Compared({ runs, places, baseline, onBaseline }: ComparedProps): VNode | null {
  const ids = runs.map(({ id }) => id).sort((a, b) => Number(b === baseline) - Number(a === baseline));
  const ready = !runs.some(isPending) && runs.filter(({ sass }) => sass).length > 1;
  const path = `/compare?runs=${ids.join(",")}`;
  const { data, error, reload } = useResource<Comparison>(ready ? path : null);
  if (!ready) return null;
  return (
    <>
      <div class="section-heading">
        <h2>Comparison</h2>
        <label class="beside">
          Baseline
          <select value={ids[0]} onChange={(event) => onBaseline(event.currentTarget.value)}>
            {runs.map((run, index) => (
              <option
                key={run.id}
                value={run.id}
              >{`${letter(places[index] ?? index)}: ${data?.runs.find(({ id }) => id === run.id)?.label ?? runName(run)}`}</option>
            ))}
          </select>
        </label>
        <div class="actions">
          <Exports path={`${path}&`} name="comparison" page={compareAddress(ids)} />
        </div>
      </div>
      <Problem error={error} retry={reload} />
      {data ? <Findings comparison={data} runs={runs} places={places} /> : !error && <Loading />}
    </>
  );
}

function BatchTable({ runs }: { runs: Run[] }): VNode {
  const selection = useSelection();
  const [rows, more] = useFirst(runs, FIRST_ROWS, "runs");
  const batch = runs[0]?.batch;
  const failed = runs.filter(({ status }) => status === "failed");
  return (
    <>
      {failed[0]?.error && (
        <Problem title={`${count(failed.length, "run")} failed; the first`} error={failed[0].error} />
      )}
      <Card
        title={count(runs.length, "run")}
        about="tick some to compare them"
        actions={<Exports path={`/batches/${batch}?`} name="runs" page={`/compare?batch=${batch}`} />}
      >
        <RunTable runs={rows} selection={selection} />
        {more}
      </Card>
      <SelectionBar selection={selection} />
    </>
  );
}

/** Whether the runs of one call are shown as curves and a table, rather than as a comparison. */
export function isListed(runs: Run[]): boolean {
  return runs.length > MOST_COMPARED || isSweep(runs);
}

/** The runs of one call. */
export function Results({ runs, places }: { runs: Run[]; places: number[] }): VNode {
  const [baseline, setBaseline] = useState<string | null>(null);
  if (!isListed(runs)) return <Compared runs={runs} places={places} baseline={baseline} onBaseline={setBaseline} />;
  return (
    <>
      <SweepCurves runs={runs} />
      <BatchTable runs={runs} />
    </>
  );
}
