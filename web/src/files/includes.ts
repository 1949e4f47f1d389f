// A file's path in a request is what an #include calls it. A drop has no -I, so the path is worked out here.
import type { Diagnostic, SourceLine } from "../api/types";
import type { Texts } from "./sets";

/** `<math.h>` is left out: it is the system's, even where a project has a file of that name. */
const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*(?:"([^"\n]+)"|<([^>\n]+\/[^>\n]+)>)/gm;
const UP_TO_INCLUDE_FOLDER = /^(.*?\/)??include\//;

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The folder from which most of the files' includes of each other are written, with its slash. */
function rootOf(texts: Texts): string {
  const byName = Map.groupBy(texts.keys(), nameOf);
  const roots = [...texts].flatMap(([includer, text]) =>
    [...text.matchAll(INCLUDE)].flatMap(([, inQuotes, inBrackets = ""]) => {
      const written = inQuotes ?? inBrackets;
      if (inQuotes && texts.has(includer.replace(/[^/]*$/, () => written))) return [];
      const found = (byName.get(nameOf(written)) ?? []).filter((path) => `/${path}`.endsWith(`/${written}`));
      return found.filter((path) => !UP_TO_INCLUDE_FOLDER.test(path)).map((path) => path.slice(0, -written.length));
    }),
  );
  return [...Map.groupBy(roots, (root) => root)].sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ?? "";
}

/**
 * Gives picked files the paths that include them. A single file stands for the one of its name among `present`, as it
 * does after an edit. Files that would get the same path keep their own.
 */
export function underIncludePaths(texts: Texts, present: string[]): Texts {
  const root = rootOf(texts);
  const namesakes = Map.groupBy(present, nameOf);
  const shortened = ([path]: [string, string]): string => {
    const [only, another] = namesakes.get(path) ?? [];
    if (only && !another) return only;
    if (UP_TO_INCLUDE_FOLDER.test(path)) return path.replace(UP_TO_INCLUDE_FOLDER, "");
    return path.startsWith(root) ? path.slice(root.length) : path;
  };
  return new Map(
    [...Map.groupBy(texts, shortened)].flatMap(([short, files]) =>
      files.map(([path, text]): [string, string] => [files.length > 1 ? path : short, text]),
    ),
  );
}

const INCLUDED_FROM = /\nincluded from (.+):(\d+)$/gm;

/** A diagnostic in a header ends with the lines that included it, the innermost first. */
export function withChain({ message, ...place }: Diagnostic): Diagnostic & { chain: SourceLine[] } {
  const chain = [...message.matchAll(INCLUDED_FROM)].map(([, field = "", line]) => ({ field, line: Number(line) }));
  return { ...place, message: message.replace(INCLUDED_FROM, ""), chain };
}

export function isIncluded(prelude: string, path: string): boolean {
  return prelude.split("\n").some((line) => /^\s*#\s*include\s*["<](.*?)[">]/.exec(line)?.[1] === path);
}

/** The line goes after the includes and macros that the prelude starts with, and before the code that may need it. */
export function withInclude(prelude: string, path: string): string {
  if (isIncluded(prelude, path)) return prelude;
  const lines = prelude ? prelude.split("\n") : [];
  const isDirective = (line: string): boolean =>
    /^\s*#\s*(include|define|pragma once)/.test(line) && !/\\\s*$|\/\*/.test(line);
  const code = lines.findIndex((line) => !isDirective(line) && !/^\s*(\/\/|$)/.test(line));
  const after = lines.slice(0, code < 0 ? undefined : code).findLastIndex(isDirective);
  return lines.toSpliced(after + 1, 0, `#include "${path}"`).join("\n");
}
