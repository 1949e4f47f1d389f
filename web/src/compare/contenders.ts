import type { Run } from "../api/types";
import { listed } from "../parts/format";
import type { Letters } from "../parts/letters";
import type { Comparison, Entry } from "./types";

/** An entry of a comparison with its run, its letter, and its index in the answer. */
export interface Contender extends Entry {
  run: Run;
  letter: string;
  index: number;
}

/** In the order of `runs`, where the answer has the baseline first. */
export function contendersOf(comparison: Comparison, runs: Run[], letters: Letters): Contender[] {
  return runs.flatMap((run) => {
    const index = comparison.runs.findIndex(({ id }) => id === run.id);
    const entry = comparison.runs[index];
    return entry ? [{ ...entry, run, index, letter: letters[run.id] ?? "" }] : [];
  });
}

/** "A, B and D" */
export function lettersOf(contenders: Contender[]): string {
  return listed(contenders.map(({ letter }) => letter));
}
