import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useVisitState } from "../app/visits";
import { Code } from "../code/Code";
import { count } from "../parts/format";
import { Card, useFirst } from "../parts/layout";
import type { Contender } from "./contenders";
import { ContenderName } from "./Ranking";
import type { Hunk } from "./types";

const FIRST_ROWS = 30;
const CONTEXT = 4;
const MOST_PADDING = 8;

/** A line of one side, or a stand-in for so many lines that are the same on both. */
type Cell = { text: string; op: Hunk["op"] } | { skipped: number } | undefined;

/**
 * Sets the two listings side by side. Lines that are the same are level, but for a short match far down the other
 * side: that is chance, and lining it up would tear a short listing apart.
 */
function alignedRows(baseline: string[], other: string[], hunks: Hunk[], fold: boolean): Cell[][] {
  const left: Cell[] = [];
  const right: Cell[] = [];
  for (const { op, lines } of hunks) {
    if (op === "same" && (lines > CONTEXT || Math.abs(left.length - right.length) <= MOST_PADDING)) {
      left.length = right.length = Math.max(left.length, right.length);
    }
    const take = (texts: string[]): Cell[] => {
      const cells: Cell[] = texts.splice(0, lines).map((text) => ({ text, op }));
      const skipped = lines - 2 * CONTEXT;
      return fold && op === "same" && skipped > CONTEXT ? cells.toSpliced(CONTEXT, skipped, { skipped }) : cells;
    };
    if (op !== "added") left.push(...take(baseline));
    if (op !== "removed") right.push(...take(other));
  }
  return Array.from({ length: Math.max(left.length, right.length) }, (_, index) => [left[index], right[index]]);
}

function Side({ cell, unfold }: { cell: Cell; unfold: () => void }): VNode {
  if (cell && "text" in cell)
    return (
      <td class={cell.op}>
        <Code language="assembly" text={cell.text} />
      </td>
    );
  return (
    <td class="gap">
      {cell && (
        <button class="link" onClick={unfold}>
          {count(cell.skipped, "line")} the same
        </button>
      )}
    </td>
  );
}

function SideBySide({ baseline, other }: { baseline: Contender; other: Contender }): VNode {
  const [fold, setFold] = useState(true);
  const all = useMemo(() => {
    const lines = ({ sass }: Contender): string[] => sass?.text.split("\n") ?? [];
    return alignedRows(lines(baseline), lines(other), other.diff ?? [], fold);
  }, [baseline, other, fold]);
  const [rows, more] = useFirst(all, FIRST_ROWS, "lines");
  return (
    <>
      <div class="scroll" tabIndex={0}>
        <table class="diff">
          <thead>
            <tr>
              {[baseline, other].map((side) => (
                <th key={side.index}>
                  <div class="beside">
                    <ContenderName contender={side} />
                    <small class="nowrap">{count(side.sass?.instructions ?? 0, "instruction")}</small>
                  </div>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((cells, index) => (
              <tr key={index}>
                {cells.map((cell, side) => (
                  <Side key={side} cell={cell} unfold={() => setFold(false)} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {more}
    </>
  );
}

/** The baseline's machine code beside that of one other run at a time. */
export function Diff({ baseline, contenders }: { baseline: Contender; contenders: Contender[] }): VNode | null {
  const others = contenders.filter((contender) => contender !== baseline && contender.diff);
  const [chosen, choose] = useVisitState("diff", "");
  const other = others.find(({ id }) => id === chosen) ?? others[0];
  if (!other) return null;
  const choice = others.length > 1 && (
    <select
      aria-label="Run to set beside the baseline"
      value={other.id}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      {others.map(({ id, letter, label, same_code: same }) => (
        <option key={id} value={id}>
          {`${letter}: ${label}${same ? " (same code)" : ""}`}
        </option>
      ))}
    </select>
  );
  return (
    <Card title="SASS diff" about="register numbers are ignored" actions={choice}>
      {other.same_code && (
        <p class="line finding">
          {baseline.letter} and {other.letter} are the same machine code.
        </p>
      )}
      <SideBySide key={other.id} baseline={baseline} other={other} />
    </Card>
  );
}
