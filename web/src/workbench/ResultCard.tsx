import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { isPending } from "../api/follow";
import type { Run } from "../api/types";
import { FleetContext, modelsUp } from "../app/context";
import { runAddress } from "../app/router";
import { Code } from "../code/Code";
import { count, runName, sassSize, sweepPoint, target } from "../parts/format";
import { Icon } from "../parts/Icon";
import { Badge } from "../parts/layout";
import { accuracyInBrief } from "../run/AccuracyCard";
import { Figures } from "../run/Figures";
import { Notes, Outcome, StatusPill } from "../run/status";

const MOST_LINES = 200;

interface Props {
  run: Run;
  letter: string | undefined;
  /** Its variant has been edited since. */
  stale: boolean;
}

/** A run in brief. */
export function ResultCard({ run, letter, stale }: Props): VNode {
  const models = modelsUp(useContext(FleetContext));
  const obvious = models.length === 1 && models[0] === run.gpu?.name;
  const lines = run.sass?.text?.trimEnd().split("\n") ?? [];
  return (
    <section class={`card result ${stale ? "stale" : ""}`} aria-label={`Result ${letter}`}>
      <header>
        <Badge letter={letter} />
        <h2 class={run.title ? "clip" : "clip mono"}>{runName(run)}</h2>
        {stale ? <span class="pill warn">Edited since</span> : <StatusPill run={run} />}
        <a class="actions" href={runAddress(run)}>
          Details <Icon name="right" />
        </a>
      </header>
      <Figures run={run} />
      <Outcome run={run} />
      {run.accuracy && <p class="line">{accuracyInBrief(run.accuracy)}</p>}
      {run.sass?.text && (
        <pre class="sass" style={{ "--lines": lines.length }} tabIndex={0} aria-label="SASS">
          <Code language="assembly" text={lines.slice(0, MOST_LINES).join("\n")} />
          {lines.length > MOST_LINES && `\n… and ${count(lines.length - MOST_LINES, "more line")}`}
        </pre>
      )}
      {run.notes.length > 0 && (
        <details class="brief" open={run.verdict !== "verified" && !isPending(run)}>
          <summary class="clip">
            {count(run.notes.length, "note")}: {run.notes.map(({ code }) => code.replaceAll("_", " ")).join(", ")}
          </summary>
          <Notes run={run} />
        </details>
      )}
      {run.sass && (
        <footer class="clip">
          {[!obvious && target(run), sweepPoint(run), sassSize(run.sass)].filter(Boolean).join(" · ")}
        </footer>
      )}
    </section>
  );
}
