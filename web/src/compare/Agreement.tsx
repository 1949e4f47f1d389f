import type { VNode } from "preact";
import { query, submitAll, wholeRuns } from "../api/client";
import { isPending, NO_RUNS, useFollowed } from "../api/follow";
import { useAction, useResource } from "../api/hooks";
import { copyOf } from "../api/requests";
import type { Accuracy, RunList } from "../api/types";
import { compareAddress } from "../app/router";
import { useVisitState } from "../app/visits";
import { Code } from "../code/Code";
import { figure, magnitude, margin, oneLine, percent } from "../parts/format";
import { Card } from "../parts/layout";
import { colourOf } from "../parts/letters";
import { Plot } from "../parts/Plot";
import { RunButton } from "../parts/RunButton";
import { Notice, Problem } from "../parts/states";
import { accuracyInBrief, counterexample, ErrorPlot } from "../run/AccuracyCard";
import { Progress } from "../run/status";
import type { Budget } from "./Budget";
import type { Contender } from "./contenders";
import { ContenderName } from "./Ranking";
import type { Comparison } from "./types";

const MACROS = /(-D|--define-macro).*?(?=, -|$)/g;

/** A reference is compiled with the variant's own operands and helpers. Where these differ it is not the baseline. */
function meansTheSame({ differences }: Comparison, baseline: Contender, variant: Contender): boolean {
  return differences.every(({ field, values }) => {
    const [theirs = "", ours = ""] = [values[baseline.index], values[variant.index]];
    if (field === "request.flags") return String(theirs.match(MACROS)) === String(ours.match(MACROS));
    if (field === "request.prelude" || field === "request.files") return theirs === "" || theirs === ours;
    return theirs === ours || !["request.type", "request.args", "request.setup", "request.sweep"].includes(field);
  });
}

type Checked = Contender & { accuracy: Accuracy };

function CostAgainstError({
  checked,
  baseline,
  basis,
}: {
  checked: Checked[];
  baseline: Contender;
  basis: Comparison["basis"];
}): VNode | null {
  const inUlps = checked.every(({ accuracy }) => accuracy.max_ulp !== null);
  const errors = new Map<Contender, number>(
    checked.map((one) => [one, inUlps ? (one.accuracy.max_ulp ?? 0) : 100 * one.accuracy.differing_share]),
  );
  const { expr, flags } = baseline.run.request;
  if (
    !checked.some(({ index }) => index === baseline.index) &&
    !flags?.length &&
    checked[0]?.accuracy.reference === expr
  )
    errors.set(baseline, 0);
  const unit = basis === "cycles" ? "cycles" : "ns";
  const series = [...errors].flatMap(([{ run, letter, label }, error]) => {
    if (!run.latency) return [];
    const cost = run.latency[unit];
    const tip = `${label}\n${figure(cost)} ${unit} ${margin(run.latency.margin)}, ${inUlps ? `${magnitude(error)} ULP` : `${percent(error / 100)} differ`}`;
    return [{ name: label, colour: colourOf(letter), points: [{ x: error, y: cost, label: letter, tip }] }];
  });
  if (series.length < 2) return null;
  const x = { title: inUlps ? "Largest error, ULP" : "Results that differ, %", log: true, floor: 0.1 };
  return <Plot kind="dots" x={x} y={{ title: `Latency, ${unit}` }} series={series} />;
}

/** Errors share a plot only when they are against one reference over the same inputs. */
function Plots({ checked, ...props }: Parameters<typeof CostAgainstError>[0]): VNode {
  const groups = Map.groupBy(checked, ({ run: { request } }) => JSON.stringify([request.accuracy, request.type]));
  const [alike = []] = [...groups.values()].sort((a, b) => b.length - a.length);
  const profiled = alike.slice(0, 8);
  // Summaries have no profile.
  const whole = useResource<RunList>(`/runs${query({ ids: profiled.map(({ id }) => id).join(","), view: "full" })}`)
    .data?.runs;
  const profiles = profiled.flatMap(({ id, label, letter }) => {
    const accuracy = whole?.find((run) => run.id === id)?.accuracy;
    return accuracy ? [{ name: label, colour: colourOf(letter), accuracy }] : [];
  });
  return (
    <div class="halves">
      <CostAgainstError checked={alike} {...props} />
      <ErrorPlot runs={profiles} />
    </div>
  );
}

function Finding({ contender }: { contender: Contender }): VNode {
  const { accuracy, error, status } = contender.run;
  const example = accuracy?.differing ? (accuracy.worst?.ulp ?? accuracy.first_difference) : null;
  return (
    <tr>
      <td class="short">
        <ContenderName contender={contender} />
      </td>
      <td>
        {accuracy
          ? accuracyInBrief(accuracy)
          : (error?.message ?? (status === "compiled" ? "Not checked: that takes a GPU." : "Not checked."))}
        <small class="mono block">{counterexample(example)}</small>
      </td>
      <td class="optional">{accuracy && <Code text={oneLine(accuracy.reference)} />}</td>
    </tr>
  );
}

interface Props {
  comparison: Comparison;
  baseline: Contender;
  contenders: Contender[];
  budget: Budget;
}

/** The errors that the runs already have, and one click to run each against the baseline's expression. */
export function Agreement({ comparison, baseline, contenders, budget }: Props): VNode {
  const variants = contenders.filter((one) => one !== baseline && one.sass);
  const checkable = variants.filter((one) => meansTheSame(comparison, baseline, one));
  const uncheckable = variants.filter((one) => !checkable.includes(one));
  const [batch, setBatch] = useVisitState(`checks of ${comparison.runs.map(({ id }) => id).join()}`, "");
  const posted = useResource<RunList>(batch ? `/batches/${batch}` : null).data?.runs;
  // Checks are matched with variants by their order, which deleting one of them would upset.
  const { runs: checks, error: followError } = useFollowed(posted?.length === checkable.length ? posted : NO_RUNS);
  const { busy, error, start } = useAction();

  const check = (): void =>
    start(async () => {
      const runs = await wholeRuns(checkable.map(({ id }) => id));
      const reference = baseline.run.request.expr;
      const requests = runs.map((run) => ({ ...copyOf(run), accuracy: { ...run.request.accuracy, reference } }));
      setBatch((await submitAll(requests))[0]?.batch ?? "");
    });

  const waiting = checks.some(isPending);
  const shown = checks.length
    ? checkable.flatMap((one, index) => {
        const run = checks[index];
        return run && !isPending(run) ? [{ ...one, id: run.id, run }] : [];
      })
    : contenders.filter(({ run }) => run.accuracy);
  const checked = shown.flatMap((one) => (one.run.accuracy ? [{ ...one, accuracy: one.run.accuracy }] : []));

  const linked = [baseline, ...shown];
  const letters = Object.fromEntries(linked.map(({ id, letter }) => [id, letter]));
  const action = checks.length ? (
    !waiting && (
      <a
        href={compareAddress(
          linked.map(({ id }) => id),
          letters,
          undefined,
          budget,
        )}
      >
        Link to these results
      </a>
    )
  ) : (
    <RunButton busy={busy} disabled={checkable.length === 0} onPress={check}>
      Check against {baseline.letter}
    </RunButton>
  );
  return (
    <Card title="Accuracy" about="do they give the same answers?" actions={action}>
      <Problem error={error ?? followError} />
      <Progress runs={checks} />
      {uncheckable.length > 0 && (
        <p class="line muted">
          {uncheckable.map(({ letter }) => letter).join(", ")} cannot be checked against {baseline.letter}: the
          operands, prelude, files, setup or macros differ. Give them one reference, with the Accuracy option of the
          workbench.
        </p>
      )}
      {checks.length > 0 && !!baseline.run.request.flags?.length && (
        <Notice tone="warn">
          The reference is the baseline’s expression compiled without flags such as fast math.
        </Notice>
      )}
      {shown.length > 0 && (
        <div class="scroll">
          <table>
            <thead>
              <tr>
                <th>Run</th>
                <th>Result</th>
                <th class="optional">Reference</th>
              </tr>
            </thead>
            <tbody>
              {shown.map((one) => (
                <Finding key={one.index} contender={one} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      {checked.length > 0 && !waiting && <Plots checked={checked} baseline={baseline} basis={comparison.basis} />}
    </Card>
  );
}
