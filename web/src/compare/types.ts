// The answer of the compare route, as docs/comparing.md describes it.
import type { Run } from "../api/types";

export type Measure = "latency" | "throughput";

export interface Ranked {
  ratio: number | null;
  standing: "baseline" | "faster" | "slower" | "no_clear_difference" | "same_code" | null;
}

export interface Hunk {
  op: "same" | "removed" | "added";
  lines: number;
}

export interface Entry extends Pick<Run, "id" | "status" | "verdict" | "estimate"> {
  label: string;
  latency: (Ranked & Partial<NonNullable<Run["latency"]>>) | null;
  throughput: (Ranked & Partial<NonNullable<Run["throughput"]>>) | null;
  sass: { text: string; instructions: number; registers: number } | null;
  same_code: boolean | null;
  diff: Hunk[] | null;
}

export interface Winner {
  outcome: "winner" | "no_clear_difference" | "same_code" | "unknown";
  runs: number[];
  message: string;
}

export interface Comparison {
  basis: "cycles" | "time";
  winners: Record<Measure, Winner>;
  runs: Entry[];
  differences: { field: string; values: string[] }[];
}
