// One press of Run, and which variant each of its results belongs to.
import { useMemo } from "preact/hooks";
import { type ApiError, submit } from "../api/client";
import { FOLLOWED_SINGLY, NO_RUNS, useFollowed } from "../api/follow";
import { useResource } from "../api/hooks";
import type { Failure, Run, RunList } from "../api/types";
import { letter, type Letters } from "../parts/letters";
import type { Variant } from "./bench";
import { toRequest } from "./draft";

interface Sent {
  /** As it was then. */
  variant: Variant;
  ids: string[];
  refusal?: Pick<Failure, "message">;
}

export interface Submission {
  /** Undefined if every variant was refused. */
  batch?: string;
  sent: Sent[];
}

/** The runs as the call answered them, which spares asking for them again. */
const answers = new WeakMap<Submission, Run[]>();

export async function submitVariants(variants: Variant[]): Promise<Submission> {
  const sent = variants.map((variant): Sent => ({ variant, ids: [] }));
  const readable = sent.flatMap((one) => {
    try {
      return [{ one, request: toRequest(one.variant) }];
    } catch (error) {
      one.refusal = { message: (error as Error).message };
      return [];
    }
  });
  const answer = readable.length > 0 ? await submit(readable.map(({ request }) => request)) : [];
  for (const [index, { one }] of readable.entries()) {
    for (const entry of answer.filter((entry) => entry.index === index)) {
      if (entry.id === null) one.refusal = entry.error;
      else one.ids.push(entry.id);
    }
  }
  const runs = answer.filter((entry) => entry.id !== null);
  const submission = { batch: runs[0]?.batch, sent };
  answers.set(submission, runs);
  return submission;
}

function useRuns(submission: Submission | undefined): { runs: Run[]; error?: Error } {
  // Only the first time: on a return to the page, that answer is out of date.
  const answered = useMemo(() => {
    const runs = submission && answers.get(submission);
    if (submission) answers.delete(submission);
    return runs;
  }, [submission]);
  const view = (submission?.sent.flatMap(({ ids }) => ids).length ?? 0) <= FOLLOWED_SINGLY ? "full" : "summary";
  const stored = useResource<RunList>(
    !answered && submission?.batch ? `/batches/${submission.batch}?view=${view}` : null,
  );
  const { runs, error } = useFollowed(answered ?? stored.data?.runs ?? NO_RUNS);
  const deleted = (stored.error as ApiError | undefined)?.status === 404;
  return { runs, error: error ?? (deleted ? undefined : stored.error) };
}

/** What became of a variant that is still on the bench. */
export interface Result extends Omit<Sent, "ids"> {
  letter: string;
  runs: Run[];
  /** It has been edited since, in more than its labels. */
  stale: boolean;
}

function withoutLabels(variant: Variant): string {
  return JSON.stringify({ ...variant, title: "", tags: "" });
}

export interface Outcome {
  results: Result[];
  runs: Run[];
  letters: Letters;
  error?: Error;
}

export function useOutcome(variants: Variant[], submission: Submission | undefined): Outcome {
  const { runs: all, error } = useRuns(submission);
  const keys = variants.map(({ key }) => key).join();
  // Typing changes neither of these, so the comparison is not worked out again.
  const { owned, runs, letters } = useMemo(() => {
    const byId = new Map(all.map((run) => [run.id, run]));
    const owned = keys.split(",").flatMap((key, index) => {
      const sent = submission?.sent.find(({ variant }) => String(variant.key) === key);
      return sent
        ? [{ ...sent, index, letter: letter(index), runs: sent.ids.flatMap((id) => byId.get(id) ?? []) }]
        : [];
    });
    const letters = owned.flatMap(({ letter, ids }) =>
      ids.map((id, at) => [id, ids.length > 1 ? letter + (at + 1) : letter]),
    );
    return { owned, runs: owned.flatMap((one) => one.runs), letters: Object.fromEntries(letters) as Letters };
  }, [all, keys, submission]);
  const results = owned.map((one) => ({
    ...one,
    stale: withoutLabels(one.variant) !== withoutLabels(variants[one.index] ?? one.variant),
  }));
  return { results, runs, letters, error };
}
