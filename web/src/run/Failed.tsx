import type { VNode } from "preact";
import { textOf } from "../api/requests";
import type { Diagnostic, Run, SourceLine } from "../api/types";
import { FileLink } from "../files/FileLink";
import { withChain } from "../files/includes";
import { useFileTexts } from "../files/sets";
import { inPageWords, isRequestField, placeName } from "../parts/fields";
import { Notice } from "../parts/states";

/** The line that a diagnostic is about, with a caret under the column. */
function excerpt(code: string | undefined, { line, column }: Diagnostic): string {
  const text = code?.split("\n")[line - 1];
  if (!text) return "";
  const before = [...text].slice(0, Math.max(0, column - 1)).join("");
  return `${text}\n${before.replace(/\S/gu, " ")}^`;
}

export function Failed({ run: { error, request } }: { run: Run }): VNode {
  const diagnostics = error?.diagnostics ?? [];
  const chained = diagnostics.map(withChain);
  const fields = chained.flatMap((one) => [one, ...one.chain]).map(({ field }) => field);
  const { texts } = useFileTexts(
    request.files,
    fields.filter((field) => !isRequestField(field)),
  );
  // The message repeats the first diagnostic, and goes on with the errors that have no place.
  const placed = diagnostics.map(({ field, line, column, message }) => `${field}:${line}:${column}: ${message}`);
  const unplaced = placed.reduce((rest, text) => rest.replace(text, ""), error?.message ?? "").trim();
  const place = ({ field, line }: SourceLine): VNode | string =>
    texts?.has(field) ? (
      <FileLink files={request.files} path={field} line={line}>
        {placeName(field, line)}
      </FileLink>
    ) : (
      placeName(field, line)
    );
  return (
    <Notice tone="bad">
      {unplaced && <p class="verbatim">{inPageWords(unplaced)}</p>}
      {chained.map((diagnostic, index) => (
        <div key={index} class="diagnostic">
          <div class="verbatim">
            <strong>{place(diagnostic)}:</strong> {inPageWords(diagnostic.message)}
          </div>
          <pre>{excerpt(texts?.get(diagnostic.field) ?? textOf(request, diagnostic.field), diagnostic)}</pre>
          {diagnostic.chain.map((includer, depth) => (
            <div key={depth} class="muted">
              included from {place(includer)}
            </div>
          ))}
        </div>
      ))}
    </Notice>
  );
}
