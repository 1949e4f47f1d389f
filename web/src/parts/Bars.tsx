import type { ComponentChildren, VNode } from "preact";
import { figure } from "./format";
import { Margin } from "./Margin";

export interface Bar {
  name: ComponentChildren;
  value: number | null | undefined;
  colour: string;
  /** The measurement, for its margin. */
  of?: { margin?: number } | null;
  /** Beside the figure. */
  remark?: ComponentChildren;
  /** In place of a bar, when there is no value. */
  absent?: string;
}

/** Bars from zero, each with its figure. */
export function Bars({ label, bars }: { label: string; bars: Bar[] }): VNode {
  const longest = Math.max(...bars.map(({ value }) => value ?? 0));
  return (
    <div class="bars" role="table" aria-label={label}>
      {bars.map(({ name, value, of, colour, remark, absent }, index) => (
        <div key={index} role="row">
          <span role="rowheader">{name}</span>
          <span class="track" role="cell">
            {value ? <span style={{ width: `${(100 * value) / longest}%`, background: colour }} /> : absent}
          </span>
          <span class="number" role="cell">
            <b>{typeof value === "number" && figure(value)}</b> <Margin of={of} />
          </span>
          <small role="cell">{remark}</small>
        </div>
      ))}
    </div>
  );
}
