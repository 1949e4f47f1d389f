import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { query } from "../api/client";
import type { Budget } from "../compare/Budget";
import { letter, type Letters } from "../parts/letters";
import { currentEntry, type Entry, newEntry, useKeptScroll } from "./visits";

export function navigate(address: string, { replace = false } = {}): void {
  const samePage = new URL(address, location.href).pathname === location.pathname;
  if (replace) {
    history.replaceState(samePage ? currentEntry() : newEntry(), "", address);
  } else {
    history.pushState(newEntry(samePage ? currentEntry().visit : undefined), "", address);
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  }
  dispatchEvent(new PopStateEvent("popstate"));
}

function followLink(event: MouseEvent): void {
  const link = (event.target as Element).closest("a");
  const address = link?.getAttribute("href");
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!address?.startsWith("/") || link?.hasAttribute("download") || modified) return;
  event.preventDefault();
  navigate(address);
}

function whereabouts(): Entry & { address: URL } {
  return { ...currentEntry(), address: new URL(location.href) };
}

/** The page's address and visit. While this is in use, links between pages do not reload the document. */
export function useRouter(): ReturnType<typeof whereabouts> {
  const [here, setHere] = useState(whereabouts);
  useKeptScroll(here);
  useLayoutEffect(() => {
    const update = (): void => setHere(whereabouts());
    addEventListener("popstate", update);
    addEventListener("click", followLink);
    return () => {
      removeEventListener("popstate", update);
      removeEventListener("click", followLink);
    };
  }, []);
  return here;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · opclock`;
  }, [title]);
}

export function runAddress(run: { id: string }): string {
  return `/runs/${run.id}`;
}

/** The address names the letters and the baseline only where they are not A, B, C and the first run. */
export function compareAddress(ids: string[], letters?: Letters, baseline?: string, budget?: Budget): string {
  const named = ids.map((id, index) => letters?.[id] ?? letter(index));
  return `/compare${query({
    runs: ids.join(","),
    letters: named.every((name, index) => name === letter(index)) ? undefined : named.join(","),
    baseline: baseline === ids[0] ? undefined : baseline,
    ...budget,
  })}`;
}
