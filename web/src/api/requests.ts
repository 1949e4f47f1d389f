import type { Run, RunRequest } from "./types";

/** The tag of the instruction table's runs. */
export const TABLE_TAG = "table";

export const LAUNCH_FIELDS = ["threads", "cluster", "shared_bytes"] as const;

export function withoutEmpty({ expr, ...fields }: RunRequest): RunRequest {
  const filled = Object.entries(fields).filter(
    ([, value]) => typeof value === "number" || (value && Object.keys(value).length > 0),
  );
  return { expr, ...Object.fromEntries(filled) };
}

/** A field that may be one value or several, as they are typed: between commas. */
export function listText(values: RunRequest["threads" | "carry"]): string {
  return [values ?? []].flat().join(", ");
}

/** "threads = 256, carry = i": what the request says about its launch, outside a sweep. */
export function launchAsked(request: RunRequest): string {
  return [...LAUNCH_FIELDS, "carry" as const]
    .filter((name) => listText(request[name]))
    .map((name) => `${name} = ${listText(request[name])}`)
    .join(", ");
}

/** The code in a field, as a diagnostic or a source line names it. */
export function textOf({ expr, prelude, setup, accuracy, args = [] }: RunRequest, field: string): string | undefined {
  const operands = args.map((text, index) => [`args[${index}]`, text] as const);
  return new Map([
    ...Object.entries({ expr, prelude, setup, "accuracy.reference": accuracy?.reference }),
    ...operands,
  ]).get(field);
}

/** The run's request under its present title and tags, for anybody to post. */
export function repeatOf({ request, title, tags }: Run): RunRequest {
  return withoutEmpty({ ...request, title, tags, author: "" });
}

/** The same, to be changed before it is posted: it is then no longer a row of the table. */
export function copyOf(run: Run): RunRequest {
  return { ...repeatOf(run), tags: run.tags.filter((tag) => tag !== TABLE_TAG) };
}

/** Equal for requests that time the same code in the same launch, whatever their labels and wherever they ran. */
export function codeOf(request: RunRequest): string {
  const { expr, type, args, flags, prelude, setup, files, feed, sweep } = request;
  const texts = [expr, type ?? "float", prelude, setup, feed].map((text) => text?.trim() ?? "");
  return JSON.stringify([texts, args ?? [], flags ?? [], sweep ?? {}, launchAsked(request), files ?? ""]);
}
