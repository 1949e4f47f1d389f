import type { VNode } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { API, call, query } from "../api/client";
import { NO_RUNS, useFollowed } from "../api/follow";
import { useAction, useResource } from "../api/hooks";
import type { RunList } from "../api/types";
import { FleetContext } from "../app/context";
import { navigate, useTitle } from "../app/router";
import { useVisitState } from "../app/visits";
import { PageHeading } from "../parts/layout";
import { Menu } from "../parts/Menu";
import { RunTable, SelectionBar, useSelection } from "../parts/RunTable";
import { Empty, Loading, Notice, Problem } from "../parts/states";

const FILTERS = ["q", "author", "tag", "gpu", "same_as"] as const;
const TYPING_PAUSE_MS = 120;
const MOST_IN_A_CALL = 1000;

type Filters = Record<(typeof FILTERS)[number], string>;

interface Found {
  list?: RunList & { filters: string };
  error?: Error;
  /** Undefined on the last page. */
  loadMore?: () => void;
}

function listPath(filters: string, page: { limit?: number; cursor?: string | null }): string {
  return `/runs${query({ ...Object.fromEntries(new URLSearchParams(filters)), ...page })}`;
}

/** The last answer stays in view until the next one is in, so that the table does not blink while one types. */
function useRuns(filters: string): Found {
  const [list, setList] = useState<Found["list"]>();
  const [error, setError] = useState<Error>();
  const [unfolded, setUnfolded] = useVisitState("older runs", { filters: "", count: 0 });
  const limit = unfolded.filters === filters ? Math.min(unfolded.count, MOST_IN_A_CALL) : 0;
  const paging = useAction();
  const first = list === undefined;

  useEffect(() => {
    if (list?.filters === filters) return undefined;
    const stop = new AbortController();
    const search = async (): Promise<void> => {
      const page = await call<RunList>(listPath(filters, { limit }), { signal: stop.signal });
      setList({ ...page, filters });
      setError(undefined);
    };
    const timer = setTimeout(
      () => search().catch((failure: Error) => stop.signal.aborted || setError(failure)),
      first ? 0 : TYPING_PAUSE_MS,
    );
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [filters, first, limit, list?.filters]);

  const loadMore = (): void =>
    paging.start(async () => {
      if (!list) return;
      const page = await call<RunList>(listPath(list.filters, { cursor: list.next }));
      setUnfolded({ filters: list.filters, count: list.runs.length + page.runs.length });
      setList((old) => (old && old === list ? { ...old, runs: [...old.runs, ...page.runs], next: page.next } : old));
    });
  return { list, error: error ?? paging.error, loadMore: list?.next ? loadMore : undefined };
}

export function HistoryPage({ parameters }: { parameters: URLSearchParams }): VNode {
  useTitle("History");
  const typed = Object.fromEntries(FILTERS.map((name) => [name, parameters.get(name) ?? ""])) as Filters;
  const filters = Object.fromEntries(FILTERS.map((name) => [name, typed[name].trim()]));
  const { list, error, loadMore } = useRuns(query(filters));
  const selection = useSelection();
  const gpus = useContext(FleetContext)?.gpus ?? [];
  const labels = useResource<{ authors: string[]; tags: string[] }>("/labels").data;
  const { runs, error: followError } = useFollowed(list?.runs ?? NO_RUNS);

  const field = (name: keyof Filters, label: string, suggestions: string[]): VNode => (
    <>
      <input
        type="search"
        class={name === "q" ? "grow" : undefined}
        aria-label={name === "q" ? "Search" : label}
        placeholder={label}
        list={`${name}-suggestions`}
        value={typed[name]}
        onInput={(event) =>
          navigate(`/history${query({ ...typed, [name]: event.currentTarget.value })}`, { replace: true })
        }
      />
      <datalist id={`${name}-suggestions`}>
        {[...new Set(suggestions)].map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
    </>
  );

  return (
    <>
      <PageHeading title="History" about="The team’s runs. Tick some to compare them.">
        <Menu label="Export">
          {Object.entries({ CSV: "csv", Markdown: "md" }).map(([name, extension]) => (
            <a
              key={name}
              download={`runs.${extension}`}
              href={`${API}/runs${query({ ...filters, limit: MOST_IN_A_CALL, format: name.toLowerCase() })}`}
            >
              {name} <small>The newest 1,000 that match</small>
            </a>
          ))}
        </Menu>
      </PageHeading>
      <div class="filters" role="search">
        {field("q", "Search code, titles, tags and authors", [])}
        {field("author", "Author", labels?.authors ?? [])}
        {field("tag", "Tag", labels?.tags ?? [])}
        {field(
          "gpu",
          "GPU",
          [...gpus, ...runs.flatMap(({ gpu }) => gpu ?? [])].map(({ name }) => name),
        )}
      </div>
      {typed.same_as && (
        <Notice>
          Only repeats of <a href={`/runs/${encodeURIComponent(typed.same_as)}`}>one run</a>.{" "}
          <a href="/history">Show everything</a>
        </Notice>
      )}
      <Problem error={error ?? followError} />
      {!list && !error && <Loading />}
      {list &&
        runs.length === 0 &&
        (list.filters ? (
          <Empty title="No run matches">
            Authors and tags must be spelt in full. <a href="/history">Clear the filters</a>
          </Empty>
        ) : (
          <Empty title="No runs yet">
            Measure something in the <a href="/">workbench</a>, and it will be here for everybody.
          </Empty>
        ))}
      {runs.length > 0 && (
        <div class="card" aria-busy={list?.filters !== query(filters)}>
          <RunTable runs={runs} selection={selection} />
          {loadMore && (
            <button class="more" onClick={loadMore}>
              Show older runs
            </button>
          )}
        </div>
      )}
      <SelectionBar selection={selection} />
    </>
  );
}
