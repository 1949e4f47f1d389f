// Finds the table's runs in the history.
import { useEffect, useState } from "preact/hooks";
import { call, query, wholeRuns } from "../api/client";
import { isPending, NO_RUNS } from "../api/follow";
import { TABLE_TAG } from "../api/requests";
import type { Run, RunList, RunRequest, Status } from "../api/types";
import { rowsOf, targetsOf } from "./rows";

const PAGE = 1000;
const MOST_PAGES = 10;

interface Filter {
  status: Status;
  gpu?: string;
  cursor?: string | null;
}

function page(filter: Filter, signal?: AbortSignal): Promise<RunList> {
  return call(`/runs${query({ tag: TABLE_TAG, limit: PAGE, ...filter })}`, { signal });
}

/** Every run of the measurements of the table that are under way, whoever started them. */
export async function runsUnderWay(): Promise<Run[]> {
  // In this order, a run that starts between the two calls is found by the second.
  const pending = [...(await page({ status: "queued" })).runs, ...(await page({ status: "running" })).runs];
  const batches = [...new Set(pending.map(({ batch }) => batch))];
  return (await Promise.all(batches.map((id) => call<RunList>(`/batches/${id}`)))).flatMap(({ runs }) => runs);
}

/** A summary leaves out a long prelude or setup, such as wgmma's, and a row is known by its code. */
function abridgedIds(runs: Run[]): string[] {
  return runs
    .filter((run) => !isPending(run) && (run.request.prelude === undefined || run.request.setup === undefined))
    .map(({ id }) => id);
}

/** The whole runs for those summaries that have ended and lack a part of their code. */
export function useUnabridged(runs: Run[]): { whole: Run[]; error?: Error } {
  const [state, setState] = useState<{ whole: Run[]; error?: Error }>({ whole: NO_RUNS });
  const ids = abridgedIds(runs).join();
  useEffect(() => {
    if (!ids) return undefined;
    const stop = new AbortController();
    wholeRuns(ids.split(",")).then(
      (whole) => stop.signal.aborted || setState({ whole }),
      (error: Error) => stop.signal.aborted || setState({ whole: NO_RUNS, error }),
    );
    return () => stop.abort();
  }, [ids]);
  return state;
}

/** Pages back in time until every row has a run for each target that has come up. */
async function* pagesOf(catalogue: RunRequest[], filter: Filter, signal: AbortSignal): AsyncGenerator<Run[]> {
  const found: Run[] = [];
  let cursor: string | null = null;
  for (let pages = 0; pages < MOST_PAGES; pages += 1) {
    const { runs: summaries, next }: RunList = await page({ ...filter, cursor }, signal);
    const runs = [...summaries, ...(await wholeRuns(abridgedIds(summaries)))];
    yield runs;
    found.push(...runs);
    const rows = rowsOf(catalogue, found);
    const targets = Math.max(1, targetsOf(rows).length);
    if (!next || rows.every((row) => row.runs.size === targets)) return;
    cursor = next;
  }
}

/** Yields all that it has found so far. A model is asked for by name where others have crowded it out. */
async function* storedRuns(catalogue: RunRequest[], models: string[], signal: AbortSignal): AsyncGenerator<Run[]> {
  let found: Run[] = [];
  const filters: Filter[] = [{ status: "measured" }, { status: "compiled" }];
  for (const filter of [...filters, ...models.map((gpu): Filter => ({ status: "measured", gpu }))]) {
    if (filter.gpu && found.some(({ gpu }) => gpu?.name === filter.gpu)) continue;
    for await (const runs of pagesOf(catalogue, filter, signal)) {
      found = [...found, ...runs];
      if (runs.length > 0) yield found;
    }
  }
  yield found;
}

interface Stored {
  ended?: Run[];
  underWay?: Run[];
  error?: Error;
}

export function useStoredRuns(catalogue: RunRequest[] | undefined, models: string[]): Stored {
  const [state, setState] = useState<Stored>({});
  const names = models.length > 1 ? models.join("\n") : "";
  useEffect(() => {
    const stop = new AbortController();
    const load = async (requests: RunRequest[]): Promise<void> => {
      // First, so that a run that ends meanwhile is in one answer or the other.
      const underWay = await runsUnderWay();
      for await (const ended of storedRuns(requests, names ? names.split("\n") : [], stop.signal)) {
        if (!stop.signal.aborted) setState({ ended, underWay });
      }
    };
    if (catalogue) load(catalogue).catch((error: Error) => stop.signal.aborted || setState({ error }));
    return () => stop.abort();
  }, [catalogue, names]);
  return state;
}
