import type { VNode } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { submitAll } from "../api/client";
import { isPending, useFollowed } from "../api/follow";
import { useAction, useResource } from "../api/hooks";
import type { Run, RunRequest } from "../api/types";
import { FleetContext, modelsUp } from "../app/context";
import { useTitle } from "../app/router";
import { count, shortGpu } from "../parts/format";
import { Icon } from "../parts/Icon";
import { PageHeading } from "../parts/layout";
import { Menu } from "../parts/Menu";
import { SelectionBar, useSelection } from "../parts/RunTable";
import { Empty, Loading, Notice, Problem } from "../parts/states";
import { Progress } from "../run/status";
import { type Row, rowsOf, useStoredRuns } from "./rows";
import { Table } from "./Table";

function matches({ request, category, runs }: Row, search: string): boolean {
  const opcodes = [...runs.values()].flatMap(({ sass }) => Object.keys(sass?.opcodes ?? {}));
  const text = [request.title, request.expr, category, ...opcodes].join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

function Filtered({ rows }: { rows: Row[] }): VNode {
  const [search, setSearch] = useState("");
  const [category, setCategory] = useState("");
  const [hidden, setHidden] = useState<string[]>([]);
  const selection = useSelection();
  const targets = [...new Set(rows.flatMap(({ runs }) => [...runs.keys()]))].sort();
  const shown = rows.filter((row) => (!category || row.category === category) && matches(row, search));
  const toggle = (name: string): void =>
    setHidden(hidden.includes(name) ? hidden.filter((other) => other !== name) : [...hidden, name]);
  return (
    <>
      {targets.length === 0 && (
        <Notice>The table has not been measured here yet. Its figures come from ordinary runs on your own GPUs.</Notice>
      )}
      <div class="filters" role="search">
        <input
          type="search"
          class="grow"
          aria-label="Search"
          placeholder="Search operations and opcodes"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <select aria-label="Kind" value={category} onChange={(event) => setCategory(event.currentTarget.value)}>
          <option value="">Every kind</option>
          {[...new Set(rows.map((row) => row.category))].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <div class="switch" role="group" aria-label="GPUs to show">
          {targets.map((name) => (
            <button
              key={name}
              aria-pressed={!hidden.includes(name)}
              disabled={targets.length === 1}
              onClick={() => toggle(name)}
            >
              {name}
            </button>
          ))}
        </div>
      </div>
      {shown.length > 0 ? (
        <Table rows={shown} targets={targets.filter((name) => !hidden.includes(name))} selection={selection} />
      ) : (
        <Empty title="No operation matches">
          Measure anything else in the <a href="/">workbench</a>.
        </Empty>
      )}
      <SelectionBar selection={selection} />
    </>
  );
}

export function TablePage(): VNode {
  useTitle("Instruction table");
  const fleet = useContext(FleetContext);
  const catalogue = useResource<RunRequest[]>("/catalogue");
  const stored = useStoredRuns([...new Set(fleet?.gpus.map(({ name }) => name))]);
  const [posted, setPosted] = useState<Run[]>([]);
  const { runs, error: followError } = useFollowed(
    useMemo(() => [...posted, ...(stored.runs ?? [])], [posted, stored.runs]),
  );
  const rows = useMemo(() => rowsOf(catalogue.data ?? [], runs), [catalogue.data, runs]);
  const { busy, error, start } = useAction();

  const measure = (gpu?: string): void =>
    start(async () => {
      const added = await submitAll((catalogue.data ?? []).map((request) => ({ ...request, gpu })));
      setPosted([...added, ...runs.slice(0, posted.length)]);
    });

  const models = modelsUp(fleet);
  const active = new Set(runs.filter(isPending).map(({ batch }) => batch));
  const loaded = catalogue.data && stored.runs;
  const problem = catalogue.error ?? stored.error ?? error ?? followError;
  return (
    <>
      <PageHeading
        title="Instruction table"
        about={loaded && `${count(rows.length, "operation")}. Each row links to its latest run.`}
      >
        {models.length > 1 ? (
          <Menu label="Measure on">
            {models.map((name) => (
              <button key={name} disabled={busy} onClick={() => measure(name)}>
                {shortGpu(name)}
              </button>
            ))}
          </Menu>
        ) : (
          <button class="primary" disabled={!loaded || busy || active.size > 0} onClick={() => measure()}>
            <Icon name="play" /> {fleet?.gpus.length === 0 ? "Compile all" : "Measure all"}
          </button>
        )}
      </PageHeading>
      <Problem error={problem} />
      <Progress runs={runs.filter(({ batch }) => active.has(batch))} />
      {loaded ? <Filtered rows={rows} /> : !problem && <Loading />}
    </>
  );
}
