import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { submitAll, wholeRuns } from "../api/client";
import { useAction } from "../api/hooks";
import { repeatOf } from "../api/requests";
import type { Run } from "../api/types";
import { FleetContext, modelsUp } from "../app/context";
import { navigate } from "../app/router";
import { RunButton } from "../parts/RunButton";
import { Notice, Problem } from "../parts/states";

interface Props {
  runs: Run[];
  /** What the notice calls them. */
  names: string;
  /** Where to go with their repeats, which come in the same order. */
  addressOf: (repeats: Run[]) => string;
}

/** Says that some runs are from an earlier engine, and offers to run them again. */
export function EarlierEngine({ runs, names, addressOf }: Props): VNode | null {
  const models = modelsUp(useContext(FleetContext));
  const { busy, error, start } = useAction();
  if (runs.length === 0) return null;

  const runAgain = (): void =>
    start(async () => {
      const whole = await wholeRuns(runs.map(({ id }) => id));
      // Where it can, each stays on the model that measured it.
      const requests = whole.map((run) => ({ gpu: models.find((name) => name === run.gpu?.name), ...repeatOf(run) }));
      navigate(addressOf(await submitAll(requests)));
    });
  return (
    <>
      <Notice tone="warn">
        <div class="actions">
          An earlier engine {runs.some(({ gpu }) => gpu) ? "measured" : "compiled"} {names}. This one may give other
          results.
          <RunButton busy={busy} onPress={runAgain}>
            Run {runs.length > 1 ? "them" : "it"} again
          </RunButton>
        </div>
      </Notice>
      <Problem error={error} />
    </>
  );
}
