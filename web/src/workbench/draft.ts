// A request as it is typed, and the way to and from the JSON that the daemon takes.
import { withoutEmpty } from "../api/requests";
import type { Diagnostic, RunRequest, SweepValue } from "../api/types";
import type { Mark } from "../code/Editor";
import { COMMA_LIST, FLAGS } from "../parts/lists";

/** Every field is text: lists have an item on each line, or between commas. */
export type Draft = ReturnType<typeof toDraft>;
export type Field = keyof Draft;

const MOST_IN_RANGE = 1000;

function listsToText(lists: Record<string, SweepValue[]> | null | undefined): string {
  return Object.entries(lists ?? {})
    .map(([name, values]) => `${name} = ${values.join(", ")}`)
    .join("\n");
}

/** Splits at the commas that are outside brackets. */
function splitValues(text: string): string[] {
  const values = [""];
  let depth = 0;
  for (const character of text) {
    depth += Number("([{".includes(character)) - Number(")]}".includes(character));
    values.push(character === "," && depth === 0 ? "" : `${values.pop()}${character}`);
  }
  return values.map((value) => value.trim()).filter(Boolean);
}

/** "1..4" is 1, 2, 3, 4. Only text that a number spells exactly becomes one: 1.0 must stay a double. */
function expandValue(text: string): SweepValue[] {
  const [, first, last] = /^(-?\d+)\s*\.\.\s*(-?\d+)$/.exec(text) ?? [];
  if (first === undefined)
    return [Number.isSafeInteger(Number(text)) && String(Number(text)) === text ? Number(text) : text];
  const length = Number(last) - Number(first) + 1;
  if (length < 1 || length > MOST_IN_RANGE) throw new Error(`The range ${text} must rise, by fewer than 1,000.`);
  return Array.from({ length }, (_, index) => Number(first) + index);
}

/** Reads lines of "name = value, value". */
function textToLists(
  text: string,
  example: string,
  read: (values: string[]) => SweepValue[],
): Record<string, SweepValue[]> {
  const lists = new Map<string, SweepValue[]>();
  for (const { text: line } of filledLines(text)) {
    const [, name, values] = /^(\w+)\s*=(.*?);?$/.exec(line.replace(/\s*\/\/.*/, "")) ?? [];
    if (!name || !values) throw new Error(`Cannot read "${line}". Write it like ${example}`);
    if (lists.has(name)) throw new Error(`${name} is given twice. Put its values on one line.`);
    lists.set(name, read(splitValues(values.trim().replace(/^\[(.*)\]$/, "$1"))));
  }
  return Object.fromEntries(lists);
}

function readRange(values: string[]): number[] {
  const range = values.map((value) => Number(value.replace(/^([^xX]*)[fF]$/, "$1")));
  if (range.length !== 2 || !range.every(Number.isFinite))
    throw new Error("An input range is two numbers, like a = -10, 10");
  return range;
}

/** The lines that hold more than a comment, with their numbers and indents. */
function filledLines(text: string): { text: string; number: number; indent: number }[] {
  return text
    .split("\n")
    .map((line, index) => ({ text: line.trim(), number: index + 1, indent: line.search(/\S/) }))
    .filter((line) => line.text && !line.text.startsWith("//"));
}

// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- this defines Draft
export function toDraft(request: RunRequest) {
  return {
    expr: request.expr,
    type: request.type ?? "float",
    title: request.title ?? "",
    args: (request.args ?? []).map((declaration) => declaration.replace(/(\/\/.*)?\n\s*/g, " ")).join("\n"),
    prelude: request.prelude ?? "",
    setup: request.setup ?? "",
    flags: FLAGS.write(request.flags ?? []),
    feed: request.feed ?? "",
    sweep: listsToText(request.sweep),
    reference: request.accuracy?.reference ?? "",
    over: listsToText(request.accuracy?.over),
    explain: COMMA_LIST.write(request.explain ?? []),
    gpu: request.gpu ?? "",
    arch: request.arch ?? "",
    tags: COMMA_LIST.write(request.tags ?? []),
  };
}

/** Leaves out what is empty. Throws, with a message for the user, where a sweep or a range cannot be read. */
export function toRequest(draft: Draft): RunRequest {
  const over = textToLists(draft.over, "a = -10, 10", readRange);
  const fields: Omit<RunRequest, "expr"> = {
    type: draft.type.trim(),
    title: draft.title.trim(),
    args: filledLines(draft.args).map((line) => line.text),
    prelude: draft.prelude,
    setup: draft.setup,
    flags: FLAGS.read(draft.flags),
    feed: draft.feed.trim(),
    sweep: textToLists(draft.sweep, "N = 1, 2, 4", (values) => values.flatMap(expandValue)),
    accuracy: draft.reference.trim() || Object.keys(over).length > 0 ? { reference: draft.reference, over } : null,
    explain: COMMA_LIST.read(draft.explain),
    gpu: draft.gpu,
    arch: draft.arch.trim(),
    tags: COMMA_LIST.read(draft.tags),
  } as Omit<RunRequest, "expr">;
  return withoutEmpty({ expr: draft.expr, ...fields });
}

/** Where the compiler's errors lie in one field of the draft that was sent. */
export function marksFor(field: Field, draft: Draft, diagnostics: Diagnostic[]): Mark[] {
  return diagnostics.flatMap(({ field: place, line, column, message }) => {
    if (place.replace("accuracy.", "") === field) return [{ line, column, message }];
    const operand = field === "args" && filledLines(draft.args)[Number(/^args\[(\d+)\]$/.exec(place)?.[1])];
    return operand ? [{ line: operand.number, column: column + operand.indent, message }] : [];
  });
}
