import { StreamLanguage, type StringStream } from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import { simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";

function wordSet(words: string): Record<string, boolean> {
  return Object.fromEntries(words.split(/\s+/).map((word) => [word, true]));
}

const cuda = clike({
  name: "cuda",
  keywords: wordSet(`alignas asm auto break case class const constexpr continue decltype default do else enum extern for
    if inline namespace operator reinterpret_cast return sizeof static static_cast struct switch template typedef
    typename union using volatile while __constant__ __device__ __forceinline__ __global__ __noinline__ __restrict__
    __shared__`),
  types: (word: string) =>
    /^(void|bool|(un)?signed|__int128|\w+_t|__nv_\w+|(__)?half2?|(u?(char|short|int|long|longlong)|float|double)[1-4]?)$/.test(
      word,
    ),
  blockKeywords: wordSet("class do else for if struct switch while"),
  atoms: wordSet("true false nullptr lane threadIdx blockIdx blockDim gridDim"),
  hooks: {
    token: (stream: StringStream, _: unknown, style: string) =>
      style === "variable" && stream.match(/^\s*\(/, false) ? "propertyName" : undefined,
    "#": (stream: StringStream) => {
      stream.skipToEnd();
      return "meta";
    },
  },
} as unknown as Parameters<typeof clike>[0]);

/** SASS and PTX: both put a predicate, an opcode with dotted modifiers and then operands on a line. */
const assembly = simpleMode({
  start: [
    { regex: /\s*[.$\w]+:(?=\s|$)/, token: "labelName", sol: true },
    {
      regex: /(\s*(?:\/\*\w+\*\/\s*)?)(@!?[%\w]+\s+|)([A-Za-z]\w*)([.:\w]*)/,
      token: ["comment", "atom", "keyword", "meta"],
      sol: true,
    },
    { regex: /\/\/.*|\/\*.*?\*\//, token: "comment" },
    { regex: /!?U?P[\dT]\b|%p\d+/, token: "atom" },
    { regex: /U?R(\d+|Z)\b|%\w+/, token: "typeName" },
    { regex: /\.L\w+|\.end\b|\$\w+/, token: "labelName" },
    { regex: /\.[A-Za-z]\w*/, token: "meta" },
    { regex: /[-+]?(0[xfd][\da-fA-F]+|\d[\d.]*(e[-+]?\d+)?|INF|QNAN)/, token: "number" },
    { regex: /\w+/, token: null },
  ],
});

export const LANGUAGES = { cuda: StreamLanguage.define(cuda), assembly: StreamLanguage.define(assembly) };

export type LanguageName = keyof typeof LANGUAGES;
