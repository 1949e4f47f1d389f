// Reads the files and folders that are dropped on the page, or chosen in a dialogue.
import { count, whole } from "../parts/format";
import type { Texts } from "./sets";

/** The daemon's limits, so that a whole disk is refused before it is read. */
const MOST_FILES = 5000;
const MOST_MEBIBYTES = 64;

/** By their path from what was picked. */
export type Picked = [path: string, file: File][];

const SOURCE = /\.(h|hh|hpp|hxx|h\+\+|cuh|cu|inc|inl|ipp|tcc|tpp|def|ptx)$|(^|\/)include\/(.*\/)?[^./]+$/i;
const HIDDEN = /\/\./;

/** A file that is picked by itself may have any name. A folder gives only its source. */
function isWanted(path: string): boolean {
  return !path.includes("/") || (SOURCE.test(path) && !HIDDEN.test(path));
}

async function opened(entry: FileSystemFileEntry): Promise<Picked[number]> {
  return [entry.fullPath.slice(1), await new Promise<File>((...ends) => entry.file(...ends))];
}

async function* filesUnder(entry: FileSystemEntry): AsyncGenerator<FileSystemFileEntry> {
  const path = entry.fullPath.slice(1);
  if (entry.isFile) {
    if (isWanted(path)) yield entry as FileSystemFileEntry;
  } else if (!HIDDEN.test(path)) {
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    // A folder comes a hundred entries at a time.
    const next = (): Promise<FileSystemEntry[]> => new Promise((...ends) => reader.readEntries(...ends));
    for (let some = await next(); some.length > 0; some = await next()) {
      for (const child of some) yield* filesUnder(child);
    }
  }
}

/** Call it within the event: its items are gone afterwards. */
export async function dropped({ items }: DataTransfer): Promise<Picked> {
  const tops = [...items].flatMap((item) => item.webkitGetAsEntry() ?? item.getAsFile() ?? []);
  const entries: FileSystemFileEntry[] = [];
  for (const top of tops) {
    for await (const entry of top instanceof File ? [] : filesUnder(top)) {
      if (entries.push(entry) > MOST_FILES) break;
    }
  }
  // What is dragged from another program may be on no disk, and has no entry.
  return [...chosen(tops.filter((top) => top instanceof File)), ...(await Promise.all(entries.map(opened)))];
}

export function chosen(files: File[]): Picked {
  return files
    .map((file): Picked[number] => [file.webkitRelativePath || file.name, file])
    .filter(([path]) => isWanted(path));
}

/** Throws, with a message for the user, where there is nothing to take or too much. */
export async function textsOf(picked: Picked): Promise<Texts> {
  const advice = "Take just the folders that your code includes.";
  if (picked.length === 0) throw new Error("There are no headers or PTX files in that folder.");
  if (picked.length > MOST_FILES) throw new Error(`That is more than ${count(MOST_FILES, "file")}. ${advice}`);
  const mebibytes = picked.reduce((sum, [, { size }]) => sum + size, 0) / 2 ** 20;
  if (mebibytes > MOST_MEBIBYTES)
    throw new Error(`That is ${whole(Math.ceil(mebibytes))} MiB, and the limit is ${MOST_MEBIBYTES} MiB. ${advice}`);
  const read = async ([path, file]: Picked[number]): Promise<[string, string]> => {
    const text = await file.text();
    if (text.includes("\0")) throw new Error(`${path} is not text in UTF-8.`);
    return [path, text];
  };
  return new Map(await Promise.all(picked.map(read)));
}
