// Joins the catalogue, which has no figures, with the latest runs of it.
import { useEffect, useState } from "preact/hooks";
import { call, query } from "../api/client";
import { TABLE_TAG } from "../api/requests";
import type { Run, RunList, RunRequest } from "../api/types";
import { target } from "../parts/format";

const PAGE = 1000;

export interface Row {
  request: RunRequest;
  category: string;
  /** By GPU model, or by architecture where the run was only compiled. */
  runs: Map<string, Run>;
}

/** Anybody may tag a run, so a row takes only runs of its own code. */
function identity({ title, expr, type, args, flags, prelude, setup, feed, accuracy }: RunRequest): string {
  const parts = [
    title,
    expr,
    type ?? "float",
    args,
    flags,
    prelude,
    setup,
    feed,
    accuracy?.reference,
    Object.entries(accuracy?.over ?? {}),
  ];
  return parts.map((part) => part?.toString().trim()).join("\0");
}

/** `runs` come newest first. */
export function rowsOf(catalogue: RunRequest[], runs: Run[]): Row[] {
  const ended = Map.groupBy(
    runs.filter(({ status }) => status === "measured" || status === "compiled"),
    ({ request }) => identity(request),
  );
  return catalogue.map((request) => ({
    request,
    category: request.tags?.find((tag) => tag !== TABLE_TAG) ?? "",
    runs: new Map(
      ended
        .get(identity(request))
        ?.toReversed()
        .map((run) => [target(run), run]),
    ),
  }));
}

/** The newest runs of the table, and those of each model, so that one busy GPU does not crowd out the others. */
async function storedRuns(models: string[]): Promise<Run[]> {
  const page = (gpu?: string): Promise<RunList> => call(`/runs${query({ tag: TABLE_TAG, limit: PAGE, gpu })}`);
  const { runs, next } = await page();
  const older = next && models.length > 1 ? await Promise.all(models.map(page)) : [];
  return [...runs, ...older.flatMap((list) => list.runs)];
}

export function useStoredRuns(models: string[]): { runs?: Run[]; error?: Error } {
  const [state, setState] = useState<{ runs?: Run[]; error?: Error }>({});
  const names = models.length > 1 ? models.join("\n") : "";
  useEffect(() => {
    storedRuns(names.split("\n")).then(
      (runs) => setState({ runs }),
      (error: Error) => setState({ error }),
    );
  }, [names]);
  return state;
}
