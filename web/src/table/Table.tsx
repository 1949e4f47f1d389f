import type { VNode } from "preact";
import type { Run } from "../api/types";
import { compareAddress, runAddress } from "../app/router";
import { useVisitState } from "../app/visits";
import { commonestFirst, count, figure, magnitude, NO_FIGURE, oneLine, rate, RATES, whole } from "../parts/format";
import { Margin } from "../parts/Margin";
import { type Selection, Tick } from "../parts/RunTable";
import { nonFiniteMismatches } from "../run/AccuracyCard";
import type { Row } from "./rows";

interface Measure {
  name: string;
  unit: string;
  of: (run: Run) => number | null | undefined;
  format: (value: number | null | undefined) => string;
  /** The member of a run that has its margin. */
  measured?: "latency" | "throughput";
  /** Left out at phone width. */
  optional?: boolean;
  /** Left out where no row has it. */
  rare?: boolean;
  /** What a reader must know about the figure, which then gets an asterisk. */
  caveat?: (run: Run) => string;
}

function errorCaveat({ accuracy, request }: Run): string {
  const ranges = Object.entries(request.accuracy?.over ?? {}).map(
    ([name, range]) => `for ${name} from ${range.join(" to ")}`,
  );
  const others = accuracy ? nonFiniteMismatches(accuracy) : 0;
  return [
    ...ranges,
    accuracy?.exhaustive ? "" : "on sampled inputs",
    others ? `besides ${count(others, "result")} with a wrong NaN or infinity` : "",
  ]
    .filter(Boolean)
    .join(", ");
}

const MEASURES: Measure[] = [
  { name: "Latency", unit: "cycles", of: (run) => run.latency?.cycles, format: figure, measured: "latency" },
  { name: "Time", unit: "ns", of: (run) => run.latency?.ns, format: figure, optional: true },
  {
    name: "Throughput",
    unit: "/cycle/SM",
    of: (run) => run.throughput?.per_cycle_per_sm,
    format: figure,
    measured: "throughput",
  },
  ...RATES.map(({ name, unit, member }): Measure => ({
    name,
    unit: "whole GPU",
    of: (run) => run.throughput?.[member],
    format: (value) => rate(value, unit),
    optional: true,
    rare: true,
  })),
  {
    name: "Error",
    unit: "ULP",
    of: (run) => run.accuracy?.max_ulp,
    format: magnitude,
    optional: true,
    caveat: errorCaveat,
  },
  { name: "Instructions", unit: "", of: (run) => run.sass?.instructions, format: whole, optional: true },
];

type Key = (row: Row) => string | number | null | undefined;

interface Column {
  id: string;
  name: string;
  unit?: string;
  classes?: string;
  key: Key;
}

function columnsOf(groups: string[], measures: Measure[]): Column[] {
  const figures = (group: string, { name, unit, of, optional }: Measure): Column => ({
    id: `${group} ${name}`,
    name,
    unit,
    classes: optional ? "number optional" : "number",
    key: ({ runs }) => {
      const run = runs.get(group);
      return run && of(run);
    },
  });
  return [
    { id: "name", name: "Operation", key: (row) => row.request.title },
    { id: "category", name: "Kind", classes: "optional", key: (row) => row.category },
    ...groups.flatMap((group) => measures.map((measure) => figures(group, measure))),
  ];
}

/** The names of the GPUs over their columns, of which a phone has fewer. */
function GroupHeadings({ groups, measures }: { groups: string[]; measures: Measure[] }): VNode {
  const layouts = [
    { name: "optional", before: 3, each: measures.length },
    { name: "phone", before: 2, each: measures.filter(({ optional }) => !optional).length },
  ];
  return (
    <>
      {layouts.map(({ name, before, each }) => (
        <tr key={name} class={name}>
          <td colSpan={before} />
          {groups.map((group) => (
            <th key={group} class="group" colSpan={each}>
              {group}
            </th>
          ))}
        </tr>
      ))}
    </>
  );
}

/** Rows without a value come last, whichever the direction. */
function sorted(rows: Row[], key: Key, sign: number): Row[] {
  return rows.toSorted((first, second) => {
    const [a, b] = [key(first) ?? null, key(second) ?? null];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (typeof a === "number" ? a - Number(b) : a.localeCompare(String(b), "en", { numeric: true }));
  });
}

function Cell({ run, measure }: { run: Run | undefined; measure: Measure }): VNode {
  const { of, format, measured, optional, caveat } = measure;
  const value = run && of(run);
  return (
    <td class={optional ? "number optional" : "number strong"}>
      {run && typeof value === "number" ? (
        <a class="plain" href={runAddress(run)} tabIndex={-1} title={caveat?.(run) || undefined}>
          {format(value)}
        </a>
      ) : (
        <span class="muted">{NO_FIGURE}</span>
      )}{" "}
      <Margin of={measured && run?.[measured]} />
    </td>
  );
}

function Operation({ row: { request }, runs }: { row: Row; runs: Run[] }): VNode {
  const [first] = runs;
  const address = runs.length > 1 ? compareAddress(runs.map(({ id }) => id)) : first && runAddress(first);
  const odd = runs.find(({ verdict }) => verdict !== "verified");
  return (
    <td class="stretch" title={oneLine(request.expr)}>
      <div class="beside">
        <a class="plain clip mono" href={address}>
          {request.title}
        </a>
        {odd && <span class="pill warn">{odd.verdict}</span>}
      </div>
    </td>
  );
}

export function Table({ rows, targets, selection }: { rows: Row[]; targets: string[]; selection: Selection }): VNode {
  const [order, setOrder] = useVisitState("order", { column: "", sign: 0 });
  const groups = targets.length ? targets : [""];
  const mixOf = (run: Run | undefined): string =>
    commonestFirst(run?.sass)
      .map(([opcode]) => opcode)
      .join(" ");

  const shownRuns = rows.flatMap(({ runs }) => groups.flatMap((name) => runs.get(name) ?? []));
  const measures = MEASURES.filter(({ rare, of }) => !rare || shownRuns.some(of));
  const columns = columnsOf(groups, measures);
  const sortKey = order.sign !== 0 && columns.find(({ id }) => id === order.column)?.key;

  const heading = ({ id: column, name, unit, classes }: Column): VNode => {
    const sign = order.column === column ? order.sign : 0;
    return (
      <th key={column} class={classes} aria-sort={sign ? (sign > 0 ? "ascending" : "descending") : undefined}>
        <button class="sort" onClick={() => setOrder({ column, sign: sign === 0 ? 1 : sign > 0 ? -1 : 0 })}>
          {name} <small>{unit}</small>
        </button>
      </th>
    );
  };

  return (
    <div class="card scroll">
      <table class="runs catalogue">
        <thead>
          {groups.length > 1 && <GroupHeadings groups={groups} measures={measures} />}
          <tr>
            <td />
            {columns.map(heading)}
            {groups.length === 1 && <th class="optional">Opcodes</th>}
          </tr>
        </thead>
        <tbody>
          {(sortKey ? sorted(rows, sortKey, order.sign) : rows).map((row) => {
            const runs = groups.flatMap((name) => row.runs.get(name) ?? []);
            return (
              <tr key={row.request.title}>
                <td class="tick">{runs[0] && <Tick run={runs[0]} selection={selection} />}</td>
                <Operation row={row} runs={runs} />
                <td class="optional muted nowrap">{row.category}</td>
                {groups.flatMap((name) =>
                  measures.map((measure) => (
                    <Cell key={name + measure.name} run={row.runs.get(name)} measure={measure} />
                  )),
                )}
                {groups.length === 1 && (
                  <td class="optional short mono muted" title={mixOf(runs[0])}>
                    {mixOf(runs[0])}
                  </td>
                )}
              </tr>
            );
          })}
        </tbody>
      </table>
      <footer>
        * Over a range, on sampled inputs, or with NaN or infinity mismatches besides. The run has the details.
      </footer>
    </div>
  );
}
