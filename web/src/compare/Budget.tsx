// An error budget: the winners are then the fastest of the runs that are within it.
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { fieldName } from "../parts/fields";
import { Notice } from "../parts/states";
import { type Contender, lettersOf } from "./contenders";

const LIMITS = ["max_ulp", "max_abs"] as const;

/** As it was typed, under the names that it has in an address. */
export type Budget = Partial<Record<(typeof LIMITS)[number], string>>;

export function budgetIn(parameters: URLSearchParams): Budget {
  return Object.fromEntries(LIMITS.map((name) => [name, parameters.get(name) ?? ""]));
}

/** It counts once it is entered or left, since "1e-" is no number. */
function Limit({ name, value, onChange }: { name: string; value: string; onChange: (value: string) => void }): VNode {
  const [typed, setTyped] = useState(value);
  useLayoutEffect(() => setTyped(value), [value]);
  return (
    <label class="beside">
      {fieldName(name)}
      <input
        class="mono"
        placeholder="any"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onChange={(event) => onChange(event.currentTarget.value.trim())}
      />
    </label>
  );
}

export function BudgetFields({ budget, onChange }: { budget: Budget; onChange: (budget: Budget) => void }): VNode {
  return (
    <div
      class="beside budget"
      role="group"
      aria-label="Error budget"
      title="The winner is the fastest run whose largest error is within this"
    >
      {LIMITS.map((name) => (
        <Limit
          key={name}
          name={name}
          value={budget[name] ?? ""}
          onChange={(value) => onChange({ ...budget, [name]: value })}
        />
      ))}
    </div>
  );
}

/** Says how to get an error for the runs that have none. */
export function Unchecked({ contenders }: { contenders: Contender[] }): VNode | null {
  const unchecked = contenders.filter(({ error_budget: standing, run }) => standing === "unchecked" && run.latency);
  if (unchecked.length === 0) return null;
  return (
    <Notice tone="warn">
      The budget leaves out {lettersOf(unchecked)}, for want of a measured error. Give every variant the same reference,
      with the Accuracy option of the workbench.
    </Notice>
  );
}
