import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { call } from "../api/client";
import type { RunRequest } from "../api/types";

const BUILT_IN = ["uniform(lo, hi)", "random_bits<T>()"];

let known: Promise<Completion[]> | undefined;

/** The functions that the instruction table calls, each with its arguments there. */
async function functions(): Promise<Completion[]> {
  const catalogue = await call<RunRequest[]>("/catalogue").catch(() => []);
  const calls = [...BUILT_IN, ...catalogue.filter(({ prelude }) => !prelude?.includes("(")).map(({ expr }) => expr)];
  const byName = new Map(
    calls.flatMap((text) =>
      [...text.matchAll(/\b(\w{3,})((?:<T>)?\([^()]*\))/g)].map(([, name = "", detail]) => [name, detail]),
    ),
  );
  return [...byName].map(([label, detail]) => ({ label, detail }));
}

async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const word = context.matchBefore(/\w+/);
  if (!word || (word.text.length < 3 && !context.explicit)) return null;
  const options = (await (known ??= functions())).filter(
    ({ label }) => label.startsWith(word.text) && label !== word.text,
  );
  return { from: word.from, options };
}

/** Nothing is selected until an arrow key is pressed, so Enter still starts a new line. */
export const completion = autocompletion({ override: [complete], icons: false, selectOnOpen: false });
