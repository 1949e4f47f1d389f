import type { ComponentChildren, VNode } from "preact";
import { figure } from "./format";

export interface Bar {
  name: ComponentChildren;
  value: number | null | undefined;
  colour: string;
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
      {bars.map(({ name, value, colour, remark, absent }, index) => (
        <div key={index} role="row">
          <span role="rowheader">{name}</span>
          <span class="track" role="cell">
            {value ? <span style={{ width: `${(100 * value) / longest}%`, background: colour }} /> : absent}
          </span>
          <b role="cell">{figure(value)}</b>
          <small role="cell">{remark}</small>
        </div>
      ))}
    </div>
  );
}
