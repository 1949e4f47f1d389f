// Keeps runs up to date until they end.
import { useEffect, useState } from "preact/hooks";
import { ApiError, call, query } from "./client";
import type { Run } from "./types";

/** Up to this many runs are followed one by one and whole, so that each shows its SASS before its timings. */
export const FOLLOWED_SINGLY = 12;

/** A browser opens six connections to a host; some must stay free for other calls. */
const CONNECTIONS = 4;
const RETRY_MS = 1000;

export function isPending(run: Run): boolean {
  return run.status === "queued" || run.status === "running";
}

interface Follower {
  signal: AbortSignal;
  update: (runs: Run[]) => void;
  report: (error: Error | undefined) => void;
}

/** Accepted runs survive a restart of the daemon, so the page waits one out too. */
async function poll<T>(path: string, { signal, report }: Follower): Promise<T> {
  for (;;) {
    try {
      const answer = await call<T>(path, { signal });
      report(undefined);
      return answer;
    } catch (error) {
      const passing = error instanceof ApiError && (error.status === 0 || error.status > 500);
      if (signal.aborted || !passing) throw error;
      report(error);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

async function followRun(run: Run, follower: Follower): Promise<void> {
  while (isPending(run)) {
    // A change of place in the queue does not end a wait.
    const wait = run.status === "queued" ? 1 : 20;
    const until = run.sass ? undefined : "sass";
    run = await poll<Run>(`/runs/${run.id}${query({ wait, stage: run.queue?.stage, until })}`, follower);
    follower.update([run]);
  }
}

async function followBatch(batch: string, follower: Follower): Promise<void> {
  for (let wait = 1; ;) {
    const { runs } = await poll<{ runs: Run[] }>(`/batches/${batch}?wait=${wait}`, follower);
    follower.update(runs);
    if (!runs.some(isPending)) return;
    wait = Math.ceil(runs.length / 400);
  }
}

async function follow(runs: Run[], follower: Follower): Promise<void> {
  const pending = runs.filter(isPending);
  const jobs =
    runs.length <= FOLLOWED_SINGLY
      ? pending.map((run) => () => followRun(run, follower))
      : [...new Set(pending.map((run) => run.batch))].map((batch) => () => followBatch(batch, follower));
  const work = async (): Promise<void> => {
    for (let job = jobs.shift(); job; job = jobs.shift()) await job();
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
