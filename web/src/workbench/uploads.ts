// Adds files to the bench and takes them off it. They go to the daemon at once, so a variant keeps only its set's id.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { underIncludePaths } from "../files/includes";
import { dropped, type Picked, textsOf } from "../files/picked";
import { digest, digestsOf, storeSet } from "../files/sets";
import { count } from "../parts/format";
import { type Bench, type Change, editEach } from "./bench";

/** Each acts on one variant, or on all when `key` is undefined. */
export interface Uploads {
  add: (picked: Picked | Promise<Picked>, key: number | undefined) => void;
  remove: (path: string, key: number | undefined) => void;
  busy: boolean;
  error?: Error;
  /** What the latest change did, by the id of the set that it made. */
  reports: Record<string, string>;
}

interface Changed {
  id: string;
  report: string;
  /** It threw a file's text away. */
  lost: boolean;
}

function named(paths: string[]): string {
  return paths.length > 1 ? count(paths.length, "file") : paths.join();
}

async function withAdded(id: string, picked: Picked): Promise<Changed> {
  const present = await digestsOf(id);
  const texts = underIncludePaths(await textsOf(picked), [...present.keys()]);
  const digests = new Map([...texts].map(([path, text]) => [path, digest(text)]));
  const { Added = [], Replaced = [] } = Object.groupBy(digests.keys(), (path) =>
    !present.has(path) ? "Added" : present.get(path) === digests.get(path) ? "Same" : "Replaced",
  );
  const changes = Object.entries({ Added, Replaced }).flatMap(([verb, paths]) =>
    paths.length ? `${verb} ${named(paths)}.` : [],
  );
  return {
    id: await storeSet(new Map([...present, ...digests]), texts),
    report: changes.join(" ") || "Nothing has changed in those files.",
    lost: Replaced.length > 0,
  };
}

async function without(id: string, path: string): Promise<Changed> {
  const digests = await digestsOf(id);
  digests.delete(path);
  return { id: await storeSet(digests), report: `Removed ${path}.`, lost: true };
}

export function useUploads(bench: Bench, change: Change): Uploads {
  const [error, setError] = useState<Error>();
  const [reports, setReports] = useState<Uploads["reports"]>({});
  const [waiting, setWaiting] = useState(0);
  const latest = useRef(bench);
  latest.current = bench;
  // One change at a time, since each starts from the set that the one before it made.
  const queue = useRef(Promise.resolve());

  const apply = async (
    key: number | undefined,
    loss: string,
    make: (id: string) => Promise<Changed>,
  ): Promise<void> => {
    const owners = latest.current.variants.filter((variant) => key === undefined || variant.key === key);
    const made = new Map<string, Changed>();
    for (const id of new Set(owners.map(({ files }) => files))) made.set(id, await make(id));
    const results = [...made.values()];
    change(
      (old) => editEach(old, key, "files", (id) => made.get(id)?.id ?? id),
      results.some(({ lost }) => lost) ? loss : undefined,
    );
    setReports(Object.fromEntries(results.map(({ id, report }) => [id, report])));
  };

  const enqueue = (...task: Parameters<typeof apply>): void => {
    setError(undefined);
    setReports({});
    setWaiting((number) => number + 1);
    queue.current = queue.current
      .then(() => apply(...task))
      .catch(setError)
      .finally(() => setWaiting((number) => number - 1));
  };

  return {
    add: (picked, key) => enqueue(key, "Replacing files", async (id) => withAdded(id, await picked)),
    remove: (path, key) => enqueue(key, `Removing ${path}`, (id) => without(id, path)),
    busy: waiting > 0,
    error,
    reports,
  };
}

/** Takes files that are dropped anywhere on the page, even on an editor. Returns whether some are being dragged over it. */
export function useDrops(onDrop: (picked: Promise<Picked>, target: Element) => void): boolean {
  const [dragging, setDragging] = useState(false);
  const latest = useRef(onDrop);
  latest.current = onDrop;
  useLayoutEffect(() => {
    const stop = new AbortController();
    let depth = 0;
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      // Each element that the pointer crosses is entered before the last one is left.
      depth = { dragenter: depth + 1, dragleave: depth - 1, drop: 0 }[event.type] ?? depth;
      setDragging(depth > 0);
      if (event.type === "drop") latest.current(dropped(event.dataTransfer), event.target as Element);
    };
    for (const name of ["dragenter", "dragover", "dragleave", "drop"] as const)
      addEventListener(name, onDrag, { capture: true, signal: stop.signal });
    return () => stop.abort();
  }, []);
  return dragging;
}
