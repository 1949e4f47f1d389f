// Keeps runs up to date until they end.
import { useEffect, useState } from "preact/hooks";
import { ApiError, call, query } from "./client";
import type { Run } from "./types";

/** Up to this many runs are followed one by one and whole, so that each shows its SASS before its timings. */
export const FOLLOWED_SINGLY = 12;

/** A browser opens six connections to a host; some must stay free for other calls. */
const CONNECTIONS = 4;
const RETRY_MS = 1000;

export const NO_RUNS: Run[] = [];

export function isPending(run: Run): boolean {
  return run.status === "queued" || run.status === "running";
}

interface Follower {
  signal: AbortSignal;
  update: (runs: Run[]) => void;
  report: (error: Error | undefined) => void;
}

/** Accepted runs survive a restart of the daemon, so the page waits one out too. Undefined for what was deleted. */
async function poll<T>(path: string, { signal, report }: Follower): Promise<T | undefined> {
  for (;;) {
    try {
      const answer = await call<T>(path, { signal });
      report(undefined);
      return answer;
    } catch (error) {
      if (signal.aborted || !(error instanceof ApiError)) throw error;
      if (error.status === 404) return undefined;
      if (error.status !== 0 && error.status <= 500) throw error;
      report(error);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** Waits for news of some runs: briefly, if others are waiting for the connection. */
type Ask = (runs: [Run, ...Run[]], briefly: boolean, follower: Follower) => Promise<Run[]>;

const askRun: Ask = async ([run], briefly, follower) => {
  // A change of place in the queue does not end a wait.
  const wait = briefly || run.status === "queued" ? 1 : 20;
  const until = run.sass ? undefined : "sass";
  const answer = await poll<Run>(`/runs/${run.id}${query({ wait, stage: run.queue?.stage, until })}`, follower);
  return answer ? [answer] : [];
};

const askBatch: Ask = async (runs, _, follower) => {
  const path = `/batches/${runs[0].batch}?wait=${Math.ceil(runs.length / 400)}`;
  return (await poll<{ runs: Run[] }>(path, follower))?.runs ?? [];
};

async function follow(runs: Run[], follower: Follower): Promise<void> {
  const singly = runs.length <= FOLLOWED_SINGLY;
  const groups = [...Map.groupBy(runs.filter(isPending), ({ id, batch }) => (singly ? id : batch)).values()];
  const work = async (): Promise<void> => {
    for (let group = groups.shift(); group?.[0]; group = groups.shift()) {
      const answer = await (singly ? askRun : askBatch)([group[0], ...group.slice(1)], groups.length > 0, follower);
      const byId = new Map(answer.map((run) => [run.id, run]));
      // Deleting a run cancels it.
      const news = group.map((run): Run => byId.get(run.id) ?? { ...run, status: "cancelled", queue: null });
      follower.update(news);
      if (news.some(isPending)) groups.push(news.filter(isPending));
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, work));
}

/** The latest state of `initial`, which must be the same array from one render to the next. */
export function useFollowed<T extends Run>(initial: T[]): { runs: T[]; error?: Error } {
  const [state, setState] = useState({ initial, runs: initial });
  const [error, setError] = useState<Error>();
  useEffect(() => {
    const stop = new AbortController();
    let runs = initial;
    const update = (changed: Run[]): void => {
      const byId = new Map(changed.map((run) => [run.id, run]));
      runs = runs.map((run) => (byId.has(run.id) ? { ...run, ...byId.get(run.id) } : run));
      if (!stop.signal.aborted) setState({ initial, runs });
    };
    setError(undefined);
    follow(initial, { signal: stop.signal, update, report: setError }).catch(
      (failure: Error) => stop.signal.aborted || setError(failure),
    );
    return () => stop.abort();
  }, [initial]);
  return { runs: state.initial === initial ? state.runs : initial, error };
}
