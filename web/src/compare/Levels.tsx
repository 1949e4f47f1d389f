import type { VNode } from "preact";
import { figure } from "../parts/format";
import { Card } from "../parts/layout";
import { LEVELS } from "../run/Memory";
import type { Contender } from "./contenders";
import { ContenderName } from "./Ranking";
import type { Comparison } from "./types";

/** The memory ladders of the runs that read global memory. */
export function Levels({ basis, contenders }: { basis: Comparison["basis"]; contenders: Contender[] }): VNode | null {
  const readers = contenders.filter(({ run }) => run.memory);
  if (readers.length === 0) return null;
  const unit = basis === "cycles" ? "cycles" : "ns";
  return (
    <Card title="Memory" about={`latency in ${unit}, with the data at each level; bold where it was`}>
      <div class="scroll">
        <table>
          <thead>
            <tr>
              <th>Run</th>
              <th class="optional">Served by</th>
              {LEVELS.map(({ name }) => (
                <th key={name} class="number">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {readers.map((one) => (
              <tr key={one.index}>
                <td class="short">
                  <ContenderName contender={one} />
                </td>
                <td class="optional">{one.run.memory?.served_by}</td>
                {LEVELS.map(({ name, member }) => (
                  <td key={name} class={name === one.run.memory?.served_by ? "number strong" : "number"}>
                    {figure(one.run.memory?.[member]?.[unit])}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
