// Where a run stands, in plain words.
import type { VNode } from "preact";
import { call } from "../api/client";
import { isPending } from "../api/follow";
import { useAction } from "../api/hooks";
import type { Run } from "../api/types";
import { inPageWords } from "../parts/fields";
import { count, sentence, whole } from "../parts/format";
import { Notice, Problem } from "../parts/states";
import { Failed } from "./Failed";

export const VERDICTS = {
  verified: {
    name: "Verified",
    tone: "good",
    meaning: "The machine code of the timing kernels was checked: each copy in them does the work of this expression.",
  },
  free: {
    name: "Free",
    tone: "good",
    meaning: "This expression compiles to no instruction, so there is nothing to time.",
  },
  unverified: {
    name: "Unverified",
    tone: "warn",
    meaning: "No timed kernel passed the proof, so there are no figures. A note says why.",
  },
};

export function isFromEarlierEngine({ toolchain }: Run): boolean {
  return !!toolchain && toolchain.engine === undefined;
}

function stageName({ queue }: Run): string {
  if (queue?.stage === "compiling") return "Compiling";
  if (queue?.stage === "measuring") return "Measuring";
  return queue?.position ? `Queued, number ${whole(queue.position)}` : "Queued";
}

export function StatusPill({ run }: { run: Run }): VNode {
  if (isPending(run)) return <span class="pill">{run.status === "queued" ? "Queued" : "Running"}</span>;
  if (run.status === "failed") return <span class="pill bad">Failed</span>;
  if (run.status === "cancelled" || !run.verdict) return <span class="pill">Cancelled</span>;
  if (run.status === "compiled" && run.verdict === "verified") {
    return (
      <span class="pill" title="Compiled and proved, but no GPU here runs it">
        Compiled only
      </span>
    );
  }
  const { name, tone, meaning } = VERDICTS[run.verdict];
  return (
    <span class={`pill ${tone}`} title={meaning}>
      {name}
    </span>
  );
}

function Waiting({ text, share, cancelPaths }: { text: string; share: number; cancelPaths: string[] }): VNode {
  const { busy, error, start } = useAction();
  const cancel = (): void =>
    start(() => Promise.all(cancelPaths.map((path) => call(path, { method: "POST", body: {} }))));
  return (
    <>
      <div class="waiting">
        <span class="spinner" />
        <span role="status">{text}</span>
        <progress value={share} aria-label="Progress" />
        <button disabled={busy} onClick={cancel}>
          Cancel
        </button>
      </div>
      <Problem error={error} />
    </>
  );
}

/** How far some runs have come; nothing once they have ended. */
export function Progress({ runs }: { runs: Run[] }): VNode | null {
  const pending = runs.filter(isPending);
  const [next] = pending;
  if (!next) return null;
  const done = runs.length - pending.length;
  const allQueued = pending.every(({ status }) => status === "queued");
  const batches = [...new Set(pending.map(({ batch }) => `/batches/${batch}/cancel`))];
  return (
    <Waiting
      text={`${whole(done)} of ${count(runs.length, "run")} done${allQueued ? ` · ${stageName(next)}` : ""}`}
      share={done / runs.length}
      cancelPaths={batches}
    />
  );
}

/** The models of GPU that "every model" left out. */
export function SkippedModels({ runs }: { runs: Run[] }): VNode | null {
  const notes = runs.flatMap((run) => run.notes).filter(({ code }) => code === "gpu_skipped");
  if (notes.length === 0) return null;
  return <Notice tone="warn">{[...new Set(notes.map(({ message }) => message))].join(" ")}</Notice>;
}

/** How many of some runs failed, and why the first did. */
export function Failures({ runs }: { runs: Run[] }): VNode {
  const failed = runs.filter(({ status }) => status === "failed");
  const title = `${count(failed.length, "run")} failed${failed.length > 1 ? "; the first" : ""}`;
  return <Problem title={title} error={failed[0]?.error ?? undefined} />;
}

/** What there is to say in place of figures: progress, or why the run has none. */
export function Outcome({ run }: { run: Run }): VNode {
  const share = { queued: 0.1, compiling: 0.4, measuring: 0.8 }[run.queue?.stage ?? "queued"];
  return (
    <>
      {isPending(run) && <Waiting text={stageName(run)} share={share} cancelPaths={[`/runs/${run.id}/cancel`]} />}
      {run.status === "failed" && <Failed run={run} />}
      {run.status === "cancelled" && <p class="line">This run was cancelled before it ended.</p>}
    </>
  );
}

export function Notes({ run: { notes } }: { run: Run }): VNode | null {
  if (notes.length === 0) return null;
  return (
    <ul class="notes" aria-label="Notes">
      {notes.map(({ message }) => (
        <li key={message}>{sentence(inPageWords(message))}</li>
      ))}
    </ul>
  );
}
