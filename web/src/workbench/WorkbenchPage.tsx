import type { VNode } from "preact";
import { useContext, useEffect, useLayoutEffect, useState } from "preact/hooks";
import { query, submit } from "../api/client";
import { FOLLOWED_SINGLY, useFollowed } from "../api/follow";
import { useAction, useResource } from "../api/hooks";
import type { Failure, Run, RunList, RunRequest } from "../api/types";
import { copyOf } from "../api/requests";
import { FleetContext } from "../app/context";
import { navigate, useTitle } from "../app/router";
import type { Mark } from "../code/Editor";
import { Results } from "../compare/Results";
import { isSweep } from "../compare/Sweep";
import { letter } from "../parts/format";
import { Icon } from "../parts/Icon";
import { PageHeading } from "../parts/layout";
import { Menu } from "../parts/Menu";
import { Empty, Loading, Notice, Problem } from "../parts/states";
import { Progress } from "../run/status";

import { addVariant, type Bench, benchOf, type Variant } from "./bench";
import { BenchEditor, focusSoon } from "./BenchEditor";
import { type Field, marksFor, toRequest } from "./draft";
import examples from "./examples.json";
import { ResultCard } from "./ResultCard";

const EXAMPLES = examples as { name: string; about: string; requests: RunRequest[] }[];

/** One press of Run. `index` is a place in `variants`. */
interface Submission {
  variants: Variant[];
  runs: (Run & { index: number })[];
  refusals: { index: number; error: Failure }[];
}

const NOTHING: Submission = { variants: [], runs: [], refusals: [] };

/** Outlives the page, so that the results are still there after a look at one of the runs. */
let lastSubmission = NOTHING;

function savedBench(): Bench {
  const saved = sessionStorage.getItem("bench");
  return saved ? (JSON.parse(saved) as Bench) : benchOf(EXAMPLES[0]?.requests ?? []);
}

function useRunShortcut(run: () => void): void {
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
      event.preventDefault();
      run();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [run]);
}

function Workbench(): VNode {
  const fleet = useContext(FleetContext);
  const [bench, setBench] = useState(savedBench);
  const [submission, setSubmission] = useState(lastSubmission);
  const { runs, error: followError } = useFollowed(submission.runs);
  const sending = useAction();

  useLayoutEffect(() => sessionStorage.setItem("bench", JSON.stringify(bench)), [bench]);
  useLayoutEffect(() => {
    lastSubmission = { ...submission, runs };
  }, [submission, runs]);

  const run = (): void => {
    if (sending.busy) return;
    sending.start(async () => {
      const answer = await submit(bench.variants.map(toRequest));
      setSubmission({
        variants: bench.variants,
        runs: answer.filter((entry) => entry.id !== null),
        refusals: answer.filter((entry) => entry.id === null),
      });
    });
  };
  useRunShortcut(run);

  const isStale = (index: number): boolean =>
    JSON.stringify(submission.variants[index]) !== JSON.stringify(bench.variants[index]);

  const marks = (key: number | undefined, field: Field): Mark[] => {
    const found = [...runs, ...submission.refusals].flatMap(({ index, error }) => {
      const sent = submission.variants[index];
      if (!sent || !error?.diagnostics || (key !== undefined && sent.key !== key)) return [];
      const unchanged = bench.variants.some((variant) => variant.key === sent.key && variant[field] === sent[field]);
      return unchanged ? marksFor(field, sent, error.diagnostics) : [];
    });
    return [...new Map(found.map((mark) => [JSON.stringify(mark), mark])).values()];
  };

  const add = (): void => {
    setBench(addVariant);
    focusSoon(`Variant ${letter(bench.variants.length)}`);
  };

  const load = (requests: RunRequest[]): void => {
    setBench(benchOf(requests));
    setSubmission(NOTHING);
  };

  // With a run for each GPU, the letters count runs; otherwise they stay those of the variants.
  const oneEach = new Set(runs.map(({ index }) => index)).size === runs.length;
  const places = runs.map(({ index }, place) => (oneEach ? index : place));
  const cards = runs.length <= FOLLOWED_SINGLY && !isSweep(runs);

  return (
    <>
      <PageHeading title="Workbench" about="What does this CUDA expression cost?">
        <Menu label="Examples">
          {EXAMPLES.map(({ name, about, requests }) => (
            <button key={name} onClick={() => load(requests)}>
              {name} <small>{about}</small>
            </button>
          ))}
        </Menu>
        <button onClick={add}>
          <Icon name="plus" /> Add variant
        </button>
        <button class="primary" onClick={run} aria-keyshortcuts="Control+Enter">
          <Icon name="play" /> Run <kbd aria-hidden="true">Ctrl+Enter</kbd>
        </button>
      </PageHeading>
      {fleet?.gpus.length === 0 && (
        <Notice>
          There is no GPU here. Runs are compiled and proved, which gives their SASS and an estimate, but no timings.
        </Notice>
      )}
      <BenchEditor bench={bench} change={setBench} marks={marks} />
      <Problem error={sending.error ?? followError} />
      {submission.refusals.map(({ index, error }) => (
        <Problem key={index} title={`Variant ${letter(index)} was refused`} error={error} />
      ))}
      {submission.variants.length === 0 && (
        <Empty title="Nothing measured yet">
          Press Run for the latency, throughput and machine code of each variant. Single letters are operands.
        </Empty>
      )}
      {cards && (
        <div class="columns results">
          {runs.map((one, place) => (
            <ResultCard key={one.id} run={one} index={places[place] ?? place} stale={isStale(one.index)} />
          ))}
        </div>
      )}
      {!cards && <Progress runs={runs} />}
      {!cards && submission.variants.some((_, index) => isStale(index)) && (
        <Notice tone="warn">These results are from before your last edit.</Notice>
      )}
      {runs.length > 1 && <Results key={runs[0]?.batch} runs={runs} places={places} />}
    </>
  );
}

/** Puts the requests of some runs on the bench, and then leaves their ids out of the address. */
function Copy({ ids }: { ids: string }): VNode {
  const { data, error, reload } = useResource<RunList>(`/runs${query({ ids, view: "full" })}`);
  useEffect(() => {
    if (!data?.runs.length) return;
    sessionStorage.setItem("bench", JSON.stringify(benchOf(data.runs.map(copyOf))));
    lastSubmission = NOTHING;
    navigate("/", { replace: true });
  }, [data]);
  if (data?.runs.length === 0) return <Empty title="No such run">It may have been deleted.</Empty>;
  return error ? <Problem error={error} retry={reload} /> : <Loading />;
}

export function WorkbenchPage({ copy }: { copy: string | null }): VNode {
  useTitle("Workbench");
  return copy ? <Copy ids={copy} /> : <Workbench />;
}
