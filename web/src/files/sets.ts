// The daemon keeps a request's files as a set, which the pages know by its id alone.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { useEffect, useState } from "preact/hooks";
import { ApiError, call, callForText } from "../api/client";
import { type Resource, useResource } from "../api/hooks";
import type { FileSet } from "../api/types";

/** By path. */
export type Digests = Map<string, string>;
export type Texts = Map<string, string>;

export function useFileSet(id: string | undefined): Resource<FileSet> {
  return useResource(id ? `/file-sets/${id}` : null);
}

function digestsIn({ files }: FileSet): Digests {
  return new Map(Object.entries(files).map(([path, file]) => [path, file.sha256]));
}

/** A set that has expired has no files. */
export async function digestsOf(id: string): Promise<Digests> {
  try {
    return id ? digestsIn(await call<FileSet>(`/file-sets/${id}`)) : new Map();
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return new Map();
    throw error;
  }
}

/** As the daemon works it out. The browser's own SHA-256 is kept from pages that come over plain HTTP. */
export function digest(text: string): string {
  return bytesToHex(sha256(utf8ToBytes(text.replace(/\r\n?/g, "\n"))));
}

/** Stores a set, sending only those of `texts` that the daemon lacks. Returns its id, or "" for no files. */
export async function storeSet(digests: Digests, texts: Texts = new Map()): Promise<string> {
  if (digests.size === 0) return "";
  const post = (sent: Set<string>): Promise<FileSet> => {
    const files = [...digests].map(([path, sha256]) => [
      path,
      (sent.has(path) ? texts.get(path) : undefined) ?? { sha256 },
    ]);
    return call("/file-sets", { method: "POST", body: { files: Object.fromEntries(files) } });
  };
  const asked = await post(new Set());
  const { id, missing } = asked.id ? asked : await post(new Set(asked.missing));
  if (!id) throw new Error(`The daemon no longer has ${missing[0]}. Add it again.`);
  return id;
}

interface Opened {
  /** Lacks the paths that are not in the set, such as the toolkit's. Undefined while they load. */
  texts?: Texts;
  error?: Error;
}

export function useFileTexts(id: string | undefined, paths: string[]): Opened {
  const key = JSON.stringify([id, ...new Set(paths)]);
  const [state, setState] = useState<Opened & { key?: string }>({});
  useEffect(() => {
    const [id, ...paths] = JSON.parse(key) as [string | null, ...string[]];
    if (!id || paths.length === 0) return undefined;
    const stop = new AbortController();
    const load = async (): Promise<Texts> => {
      const digests = digestsIn(await call<FileSet>(`/file-sets/${id}`, stop));
      const read = async (path: string): Promise<[string, string]> => [
        path,
        await callForText(`/files/${digests.get(path)}`, stop),
      ];
      return new Map(await Promise.all(paths.filter((path) => digests.has(path)).map(read)));
    };
    load().then(
      (texts) => stop.signal.aborted || setState({ key, texts }),
      (error: Error) => stop.signal.aborted || setState({ key, error }),
    );
    return () => stop.abort();
  }, [key]);
  return state.key === key ? state : {};
}
