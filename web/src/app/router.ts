import { useEffect, useState } from "preact/hooks";

export function navigate(address: string, { replace = false } = {}): void {
  if (replace) {
    history.replaceState(null, "", address);
  } else {
    history.pushState(null, "", address);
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

/** The page's address. While this is in use, links between pages do not reload the document. */
export function useAddress(): URL {
  const [address, setAddress] = useState(location.href);
  useEffect(() => {
    const update = (): void => setAddress(location.href);
    addEventListener("popstate", update);
    addEventListener("click", followLink);
    return () => {
      removeEventListener("popstate", update);
      removeEventListener("click", followLink);
    };
  }, []);
  return new URL(address);
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · opclock`;
  }, [title]);
}

export function runAddress(run: { id: string }): string {
  return `/runs/${run.id}`;
}

export function compareAddress(ids: string[]): string {
  return `/compare?runs=${ids.join(",")}`;
}
