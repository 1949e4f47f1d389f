// The daemon's JSON, as docs/api.md and docs/requests.md describe it.

export type SweepValue = number | string;

export interface RunRequest {
  expr: string;
  type?: string;
  args?: string[];
  prelude?: string;
  setup?: string;
  flags?: string[];
  feed?: string;
  sweep?: Record<string, SweepValue[]> | null;
  accuracy?: { reference: string; over?: Record<string, SweepValue[]> } | null;
  explain?: string[];
  gpu?: string;
  arch?: string;
  author?: string;
  title?: string;
  tags?: string[];
}

export interface Diagnostic {
  field: string;
  line: number;
  column: number;
  message: string;
}

export interface Failure {
  code: string;
  message: string;
  diagnostics?: Diagnostic[];
}

export interface Instruction {
  text: string;
  label: string | null;
  opcode: string;
  stall: number;
  yield: boolean;
  write_barrier: number | null;
  read_barrier: number | null;
  wait: number[];
  reuse: number[];
  pipe: string;
  meaning: string;
  critical: boolean;
  subroutine: boolean;
  source: { field: string; line: number } | null;
}

/** A summary of a run has no `text`, `hoisted` or `listing`. */
export interface Sass {
  instructions: number;
  subroutine_instructions?: number;
  opcodes: Record<string, number>;
  registers: number;
  text?: string;
  hoisted?: string;
  listing?: Instruction[];
}

export interface Counterexample {
  operands: Record<string, string>;
  got: string;
  expected: string;
}

export interface Accuracy {
  reference: string;
  exhaustive: boolean;
  inputs: number;
  differing: number;
  differing_share: number;
  max_ulp: number | null;
  max_abs: number | null;
  max_rel: number | null;
  worst: Partial<Record<"ulp" | "abs" | "rel", Counterexample | null>> | null;
  first_difference: Counterexample | null;
  nan_mismatches: number | null;
  infinity_mismatches: number | null;
  zero_sign_mismatches: number | null;
  profile?: { operand: string; bins: { low: SweepValue; high: SweepValue; max_ulp: number | null }[] } | null;
}

export interface Gpu {
  name: string;
  uuid: string;
  arch: string;
  sm_count: number;
  driver: string;
}

export interface Toolchain {
  nvrtc: string;
  opclock: string;
}

interface Sampled {
  spread: number;
  shape: string;
  samples: number;
  dropped: number;
}

export type Status = "queued" | "running" | "measured" | "compiled" | "failed" | "cancelled";

export interface Run {
  id: string;
  url: string;
  batch: string;
  author: string;
  title: string;
  tags: string[];
  created_at: string;
  request: RunRequest;
  status: Status;
  queue: { position: number | null; stage: "queued" | "compiling" | "measuring" } | null;
  verdict: "verified" | "free" | "unverified" | null;
  latency: (Sampled & { cycles: number; ns: number; kind: "dependent" | "back_to_back" }) | null;
  throughput: (Sampled & { per_cycle_per_sm: number; per_second: number; threads: number }) | null;
  clock_mhz: number | null;
  estimate: { cycles: number | null } | null;
  value: { result: string | null; operands: Record<string, string> } | null;
  sass: Sass | null;
  value_cases: { class: string; operand: string; value: string; cycles: number; ns: number }[] | null;
  bound: { by: string; limit_per_cycle_per_sm: number; message: string } | null;
  operand_latency: { operand: string; cycles: number | null; ns: number | null }[] | null;
  parallelism: { warps: number; chains: number; per_cycle_per_sm: number }[] | null;
  accuracy: Accuracy | null;
  arch: string | null;
  gpu: Gpu | null;
  toolchain: Toolchain | null;
  timings_ms: Record<string, number> | null;
  notes: { code: string; message: string }[];
  error: Failure | null;
}

/** An element of the answer to an array: a run, or the refusal of a malformed request. */
export type Submitted = (Run | { id: null; error: Failure }) & { index: number };

export interface RunList {
  runs: Run[];
  next: string | null;
}

export interface Kernel {
  name: string;
  role: string;
  shape: string | null;
  copies: number;
  accepted: boolean;
  reason: string | null;
  sass: string;
}

export interface Artifacts {
  kernels: Kernel[] | null;
  ptx: string | null;
  source: string | null;
}

export interface Fleet {
  gpus: (Gpu & { box: string; up: boolean; problem: string | null })[];
  queue: { queued: number; running: number };
  toolchain: Toolchain;
}

export interface Session {
  tokens_required: boolean;
  name: string | null;
}
