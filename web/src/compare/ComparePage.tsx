import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { query } from "../api/client";
import { FOLLOWED_SINGLY, useFollowed } from "../api/follow";
import { useResource } from "../api/hooks";
import type { Run } from "../api/types";
import { navigate, useTitle } from "../app/router";
import { count, listed } from "../parts/format";
import { PageHeading, useFirst } from "../parts/layout";
import { isLetter, letter, type Letters } from "../parts/letters";
import { RunTable } from "../parts/RunTable";
import { Empty, Loading, Notice, Problem } from "../parts/states";
import { Progress, SkippedModels } from "../run/status";
import { budgetIn } from "./Budget";
import { Compared, isListed, Listed } from "./Results";
import { SweepCurves } from "./Sweep";

const FIRST_ROWS = 8;

function idsIn(parameters: URLSearchParams): string[] {
  return [...new Set(parameters.get("runs")?.split(",").filter(Boolean))];
}

/** A run's letter comes from the address, so that it stays when another run has been deleted. */
function lettersIn(parameters: URLSearchParams, runs: Run[]): Letters {
  const ids = parameters.has("batch") ? runs.map(({ id }) => id) : idsIn(parameters);
  const named = [...new Set(parameters.get("letters")?.split(",").filter(isLetter))];
  return Object.fromEntries(
    ids.map((id, index) => [id, (named.length === ids.length && named[index]) || letter(index)]),
  );
}

function LoadedRuns({ loaded, parameters }: { loaded: Run[]; parameters: URLSearchParams }): VNode {
  const { runs, error } = useFollowed(loaded);
  const [rows, more] = useFirst(runs, FIRST_ROWS, "runs");
  const letters = useMemo(() => lettersIn(parameters, loaded), [parameters, loaded]);
  const authors = [...new Set(runs.map(({ author }) => author))];
  const choose = (choices: Record<string, string>): void =>
    navigate(`/compare${query({ ...Object.fromEntries(parameters), ...choices })}`, { replace: true });
  return (
    <>
      <PageHeading title="Compare" about={`${count(runs.length, "run")} by ${listed(authors)}`}>
        {runs.length <= FOLLOWED_SINGLY && (
          <a class="button primary" href={`/?copy=${runs.map(({ id }) => id).join(",")}`}>
            Edit a copy
          </a>
        )}
      </PageHeading>
      <Problem error={error} />
      <SkippedModels runs={runs} />
      <Progress runs={runs} />
      {parameters.has("batch") && isListed(runs) ? (
        <Listed runs={runs} />
      ) : (
        <>
          <SweepCurves runs={runs} />
          <div class="card">
            <RunTable runs={rows} letters={letters} />
            {more}
          </div>
          <Compared
            runs={runs}
            letters={letters}
            baseline={parameters.get("baseline")}
            onBaseline={(baseline) => choose({ baseline })}
            budget={budgetIn(parameters)}
            onBudget={choose}
          />
        </>
      )}
    </>
  );
}

export function ComparePage({ parameters }: { parameters: URLSearchParams }): VNode {
  useTitle("Compare");
  const batch = parameters.get("batch");
  const ids = idsIn(parameters);
  const byIds = ids.length > 0 ? `/runs${query({ ids: ids.join(",") })}` : null;
  const { data, error, reload } = useResource<{ runs: Run[] }>(batch ? `/batches/${encodeURIComponent(batch)}` : byIds);
  if (error) return <Problem error={error} retry={reload} />;
  if ((batch ?? byIds) && !data) return <Loading />;
  const runs = data?.runs ?? [];
  const missing = ids.filter((id) => !runs.some((run) => run.id === id));
  return (
    <>
      {missing.length > 0 && <Notice tone="warn">Not found, perhaps deleted: {missing.join(", ")}</Notice>}
      {runs.length > 0 && <LoadedRuns loaded={runs} parameters={parameters} />}
      {runs.length < 2 && (
        <Empty title="A comparison takes two runs">
          Tick some in the <a href="/history">history</a>, or add a variant in the <a href="/">workbench</a>.
        </Empty>
      )}
    </>
  );
}
