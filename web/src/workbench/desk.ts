// What the tab keeps of the workbench: the bench, its results, and the benches that can be gone back to.
import { recall, remember, type State, useRemembered } from "../app/memory";
import { type Bench, benchOf, type Variant } from "./bench";
import { toDraft } from "./draft";
import { EXAMPLES } from "./examples";
import type { Submission } from "./submission";

const NAME = "workbench";
const MOST_STEPS = 20;
/** A tab stores about five million characters, and the bench itself must fit. */
const MOST_CHARACTERS = 2_000_000;

interface Work {
  bench: Bench;
  submission?: Submission;
}

export interface Step extends Work {
  /** What replaced it, such as "Removing variant B". */
  action: string;
}

export interface Desk extends Work {
  /** The latest first. */
  undoable: Step[];
}

function firstDesk(): Desk {
  return { bench: benchOf(EXAMPLES[0]?.requests ?? []), undoable: [] };
}

/** A tab that was open when the daemon was upgraded holds variants without the newer fields. */
function withAllFields<T extends Work>(work: T): T {
  const whole = (variant: Variant): Variant => ({ ...toDraft({ expr: "" }), ...variant });
  const { bench, submission } = work;
  return {
    ...work,
    bench: { ...bench, variants: bench.variants.map(whole) },
    submission: submission && {
      ...submission,
      sent: submission.sent.map((one) => ({ ...one, variant: whole(one.variant) })),
    },
  };
}

function revived(desk: Desk | undefined): Desk {
  return desk ? { ...withAllFields(desk), undoable: desk.undoable.map(withAllFields) } : firstDesk();
}

export function useDesk(): State<Desk> {
  return useRemembered(NAME, revived);
}

function contentOf({ bench }: Work): string {
  return JSON.stringify(bench.variants.map((variant) => ({ ...variant, key: 0 })));
}

function latest(steps: Step[]): Step[] {
  let characters = 0;
  return steps.slice(0, MOST_STEPS).filter((step, index) => {
    characters += JSON.stringify(step).length;
    return index === 0 || characters <= MOST_CHARACTERS;
  });
}

/** Puts other work on the desk, and keeps a way back unless nothing is lost. */
export function replace(desk: Desk, action: string, next: Work): Desk {
  const { bench, submission } = desk;
  const content = contentOf(desk);
  const lost = content !== contentOf(next) || submission !== next.submission;
  // Looking through the examples again and again must not push out anything else.
  const others = desk.undoable.filter((step) => step !== next && !(lost && contentOf(step) === content));
  const undoable = lost ? latest([{ action, bench, submission }, ...others]) : others;
  return { bench: next.bench, submission: next.submission, undoable };
}

/** The same, from another page. */
export function putOnDesk(action: string, bench: Bench): void {
  const desk = recall<Desk>(NAME);
  remember(NAME, desk ? replace(desk, action, { bench }) : { bench, undoable: [] });
}
