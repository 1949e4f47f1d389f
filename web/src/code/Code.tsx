import { classHighlighter, highlightCode } from "@lezer/highlight";
import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { LANGUAGES, type LanguageName } from "./languages";

/** Highlighted code. Long texts belong in a `Viewer`, which draws only the lines in sight. */
export function Code({ text, language = "cuda" }: { text: string; language?: LanguageName }): VNode {
  return useMemo(() => {
    const pieces: ComponentChild[] = [];
    highlightCode(
      text,
      LANGUAGES[language].parser.parse(text),
      classHighlighter,
      (piece, classes) => pieces.push(classes ? <span class={classes}>{piece}</span> : piece),
      () => pieces.push("\n"),
    );
    return <code>{pieces}</code>;
  }, [text, language]);
}
