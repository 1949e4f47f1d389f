import type { Run, RunRequest } from "./types";

/** The tag of the instruction table's runs. */
export const TABLE_TAG = "table";

export function withoutEmpty({ expr, ...fields }: RunRequest): RunRequest {
  return {
    expr,
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value && Object.keys(value).length > 0)),
  };
}

/** The run's request under its present title and tags, for anybody to post. */
export function repeatOf({ request, title, tags }: Run): RunRequest {
  return withoutEmpty({ ...request, title, tags, author: "" });
}

/** The same, to be changed before it is posted: it is then no longer a row of the table. */
export function copyOf(run: Run): RunRequest {
  return { ...repeatOf(run), tags: run.tags.filter((tag) => tag !== TABLE_TAG) };
}

/** Equal for requests that compile to the same code, whatever their labels and wherever they ran. */
export function codeOf({ expr, type, args, flags, prelude, setup, feed, sweep }: RunRequest): string {
  const texts = [expr, type ?? "float", prelude, setup, feed].map((text) => text?.trim() ?? "");
  return JSON.stringify([texts, args ?? [], flags ?? [], sweep ?? {}]);
}
