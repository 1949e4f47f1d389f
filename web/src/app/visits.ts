// Back, Forward and a reload lead to a page as it was left.
import { useLayoutEffect } from "preact/hooks";
import { recall, remember, type State, useRemembered } from "./memory";

/** An entry of the browser's history. Entries that follow each other on one page are one visit. */
export interface Entry {
  id: number;
  visit: number;
}

export function newEntry(visit = Math.random()): Entry {
  return { id: Math.random(), visit };
}

let latest: Entry | undefined;

export function currentEntry(): Entry {
  // The browser itself made this one: for the first load, or for a link within the page.
  if (!history.state) history.replaceState(newEntry(latest?.visit), "");
  return (latest = history.state as Entry);
}

/** State that belongs to this visit of the page. */
export function useVisitState<T>(name: string, initial: T): State<T> {
  return useRemembered<T>(`visit ${currentEntry().visit} ${name}`, (kept) => kept ?? initial);
}

const USER_INPUT = ["wheel", "pointerdown", "keydown"];

/** The browser would scroll back at once, while the page is still loading and too short. This waits for it to grow. */
export function useKeptScroll({ id }: Entry): void {
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const name = `scroll ${id}`;
    const stop = new AbortController();
    let wanted = recall<number>(name);
    const settle = (): void => (wanted = undefined);
    const growth = new ResizeObserver(() => {
      if (wanted === undefined) return;
      scrollTo(0, wanted);
      if (scrollY >= wanted - 1) settle();
    });
    const keep = (): void => {
      if (wanted === undefined && currentEntry().id === id) remember(name, scrollY);
    };
    keep();
    growth.observe(document.body);
    for (const event of ["scroll", "click"]) addEventListener(event, keep, { capture: true, signal: stop.signal });
    for (const event of USER_INPUT) addEventListener(event, settle, { passive: true, signal: stop.signal });
    return () => {
      growth.disconnect();
      stop.abort();
    };
  }, [id]);
}
