import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, Prec, Text } from "@codemirror/state";
import { Decoration, EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { completion } from "./completion";
import { LANGUAGES, type LanguageName } from "./languages";

/** An error at a line and column, both from 1. Columns count characters. */
export interface Mark {
  line: number;
  column: number;
  message: string;
}

function basics(label: string, language: LanguageName): Extension {
  return [
    LANGUAGES[language],
    syntaxHighlighting(classHighlighter),
    lineNumbers(),
    highlightSpecialChars(),
    EditorView.contentAttributes.of({ "aria-label": label }),
  ];
}

/** Underlines the word at each mark; a mark past the end of its line goes on the last character. */
function underline(view: EditorView, marks: Mark[]): void {
  const { doc } = view.state;
  const diagnostics = marks.map(({ line: number, column, message }) => {
    const line = doc.line(Math.min(Math.max(number, 1), doc.lines));
    const characters = [...line.text];
    const at = Math.max(0, Math.min(column, characters.length) - 1);
    const from = line.from + characters.slice(0, at).join("").length;
    const to = Math.max(from + (characters[at]?.length ?? 0), view.state.wordAt(from)?.to ?? 0);
    return { from, to, message, severity: "error" as const };
  });
  view.dispatch(setDiagnostics(view.state, diagnostics));
  if (diagnostics[0]) reveal(view, diagnostics[0].from);
}

/** Scrolls the editor, but not the page, to a place that is out of its view. */
function reveal(view: EditorView, place: number): void {
  const { scrollTop, clientHeight } = view.scrollDOM;
  const { top, bottom } = view.lineBlockAt(place);
  if (top < scrollTop || bottom > scrollTop + clientHeight) view.scrollDOM.scrollTop = top - clientHeight / 2;
}

interface EditorProps {
  label: string;
  hint: string;
  value: string;
  onChange: (value: string) => void;
  marks: Mark[];
}

/** Tab is left to move the focus, and Ctrl+Enter to reach the page. */
export function Editor({ label, hint, value, onChange, marks }: EditorProps): VNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const latest = useRef({ value, onChange });
  latest.current = { value, onChange };

  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      doc: latest.current.value,
      extensions: [
        basics(label, "cuda"),
        history(),
        indentOnInput(),
        bracketMatching(),
        closeBrackets(),
        completion,
        placeholder(hint),
        EditorView.lineWrapping,
        Prec.high(keymap.of(["Mod-Enter", "Ctrl-Enter"].map((key) => ({ key, run: () => true })))),
        keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
        EditorView.updateListener.of(({ docChanged, state }) => {
          const text = docChanged ? state.doc.toString() : latest.current.value;
          if (text !== latest.current.value) latest.current.onChange(text);
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [label, hint]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (editor && editor.state.doc.toString() !== value) {
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: value } });
    }
  }, [value]);

  const marksText = JSON.stringify(marks);
  useEffect(() => {
    if (view.current) underline(view.current, JSON.parse(marksText) as Mark[]);
  }, [marksText, label]);

  return <div class="editor" ref={parent} />;
}

interface ViewerProps {
  label: string;
  text: string;
  language: LanguageName;
  /** Marked, and scrolled to. */
  line?: number;
}

const POINTED_AT = Decoration.line({ class: "pointed-at" });

/** Read-only code of any length. */
export function Viewer({ label, text, language, line }: ViewerProps): VNode {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const doc = Text.of(text.split(/\r\n?|\n/));
    const places = line ? [doc.line(Math.min(line, doc.lines)).from] : [];
    const view = new EditorView({
      parent: parent.current ?? undefined,
      doc,
      extensions: [
        basics(label, language),
        EditorState.readOnly.of(true),
        EditorView.decorations.of(Decoration.set(places.map((place) => POINTED_AT.range(place)))),
      ],
      scrollTo: places.map((place) => EditorView.scrollIntoView(place, { y: "center" }))[0],
    });
    return () => view.destroy();
  }, [label, text, language, line]);
  return <div class="editor viewer" ref={parent} />;
}
