import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Code } from "../code/Code";
import { count, letter } from "../parts/format";
import { Card, useFirst } from "../parts/layout";
import { ContenderName } from "./Ranking";
import type { Contender, Hunk } from "./types";

const FIRST_ROWS = 40;
const CONTEXT = 4;

interface Row {
  left?: string;
  right?: string;
  same?: boolean;
  /** Stands for this many lines that are the same on both sides. */
  skipped?: number;
}

/** Sets the two listings side by side, with added lines next to those that they replace. */
function alignedRows(left: string[], right: string[], hunks: Hunk[], fold: boolean): Row[] {
  const rows: Row[] = [];
  let changeStart = 0;
  for (const { op, lines } of hunks) {
    const from = op === "added" ? [] : left.splice(0, lines);
    const to = op === "removed" ? [] : right.splice(0, lines);
    if (op === "same") {
      const same: Row[] = from.map((text, index) => ({ left: text, right: to[index], same: true }));
      const skipped = lines - 2 * CONTEXT;
      if (fold && skipped > CONTEXT) same.splice(CONTEXT, skipped, { skipped });
      changeStart = rows.push(...same);
    } else {
      from.forEach((text, index) => ((rows[changeStart + index] ??= {}).left = text));
      to.forEach((text, index) => ((rows[changeStart + index] ??= {}).right = text));
    }
  }
  return rows;
}

function Side({ text, change }: { text: string | undefined; change: "removed" | "added" | undefined }): VNode {
  return (
    <td class={text === undefined ? "gap" : change}>
      {text !== undefined && <Code language="assembly" text={text} />}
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
            {rows.map(({ left, right, same, skipped }, index) => (
              <tr key={index}>
                {skipped ? (
                  <td colSpan={2} class="gap">
                    <button class="link" onClick={() => setFold(false)}>
                      {count(skipped, "line")} the same
                    </button>
                  </td>
                ) : (
                  <>
                    <Side text={left} change={same ? undefined : "removed"} />
                    <Side text={right} change={same ? undefined : "added"} />
                  </>
                )}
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
  const [chosen, choose] = useState<string>();
  const other = others.find(({ id }) => id === chosen) ?? others[0];
  if (!other) return null;
  const choice = others.length > 1 && (
    <select
      aria-label="Run to set beside the baseline"
      value={other.id}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      {others.map(({ id, place, label, same_code: same }) => (
        <option key={id} value={id}>
          {`${letter(place)}: ${label}${same ? " (same code)" : ""}`}
        </option>
      ))}
    </select>
  );
  return (
    <Card title="SASS diff" about="register numbers are ignored" actions={choice}>
      {other.same_code && (
        <p class="line finding">
          {letter(baseline.place)} and {letter(other.place)} are the same machine code.
        </p>
      )}
      <SideBySide key={other.id} baseline={baseline} other={other} />
    </Card>
  );
}
