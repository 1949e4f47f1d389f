// Sweeps and input ranges, typed as lines of "name = value, value". It is the daemon that splits the values.
import type { RunRequest, SweepValue } from "../api/types";

export type Axes = Record<string, string | SweepValue[]>;

/** What might be read as several values, a range, a comment or nothing at all. */
const DOUBTFUL = /,|\.\.|\/\/|;$|^\[|^$/;
const CALL_OR_TEMPLATE = /^[A-Za-z_][\w:]*(<[\w\s,:]*>|\([\w\s,:]*\))$/;

/** Whether it stays one and the same value in a list between commas. */
export function isPlainValue(text: string): boolean {
  return !DOUBTFUL.test(text) || CALL_OR_TEMPLATE.test(text);
}

/** The values between commas; or, where that might change them, as a JSON array of strings. */
function valuesText(values: NonNullable<RunRequest["sweep"]>[string]): string {
  if (typeof values === "string") return values;
  const texts = values.map(String);
  return texts.every(isPlainValue) ? texts.join(", ") : JSON.stringify(texts);
}

export function axesText(axes: RunRequest["sweep"]): string {
  return Object.entries(axes ?? {})
    .map(([name, values]) => `${name} = ${valuesText(values)}`)
    .join("\n");
}

function stringsIn(text: string): string[] | undefined {
  try {
    const json: unknown = JSON.parse(text);
    return Array.isArray(json) && json.every((item) => typeof item === "string") ? json : undefined;
  } catch {
    return undefined;
  }
}

/** Throws, with a message for the user, where a line cannot be read. */
export function readAxes(lines: string[], example: string): Axes {
  const axes = new Map<string, Axes[string]>();
  for (const line of lines) {
    const [, name, rest = ""] = /^(\w+)\s*=\s*(.*)$/.exec(line) ?? [];
    if (!name) throw new Error(`Cannot read "${line}". Write it like ${example}`);
    if (axes.has(name)) throw new Error(`${name} is given twice. Put its values on one line.`);
    const bare = rest.replace(/;?\s*(\/\/[^"]*)?$/, "");
    axes.set(name, stringsIn(bare) ?? bare.replace(/^\[(.*)\]$/, "$1"));
  }
  return Object.fromEntries(axes);
}
