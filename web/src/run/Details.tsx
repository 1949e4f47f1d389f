import type { VNode } from "preact";
import { LAUNCH_FIELDS } from "../api/requests";
import type { Run } from "../api/types";
import { Code } from "../code/Code";
import { Viewer } from "../code/Editor";
import { FileList } from "../files/FileList";
import { fieldName } from "../parts/fields";
import { commonestFirst, count, sweepPoint, whole } from "../parts/format";
import { Card, Facts } from "../parts/layout";
import { toDraft } from "../workbench/draft";
import { assignments } from "./AccuracyCard";

const MOST_PLAIN_LINES = 20;

function code(label: string, text: string): [string, VNode | null] {
  if (text.split("\n").length > MOST_PLAIN_LINES)
    return [label, <Viewer key={label} label={label} language="cuda" text={text} />];
  return [label, text ? <Code text={text} /> : null];
}

function sampling(figure: Run["latency" | "throughput"]): string {
  if (!figure) return "";
  const threads = "threads" in figure ? `, ${count(figure.threads, "thread")}` : "";
  return `${figure.shape}${threads}, ${count(figure.samples, "sample")}, ${figure.dropped} dropped`;
}

/** What was asked, and how and where it was measured. */
export function Details({ run }: { run: Run }): VNode {
  const draft = toDraft(run.request);
  const { gpu, toolchain, value, sass } = run;
  const opcodes = commonestFirst(sass);
  return (
    <div class="columns wide">
      <Card title="Request">
        <Facts
          facts={[
            code("Expression", draft.expr),
            code("Type", draft.type),
            code("Operands", draft.args),
            code("Assumed operands", run.assumed_operands?.join("\n") ?? ""),
            code("Prelude", draft.prelude),
            ["Files", draft.files && <FileList files={draft.files} />],
            code("Setup", draft.setup),
            ["Flags", draft.flags && <code>{draft.flags}</code>],
            code("Feed", draft.feed),
            code("Carry", draft.carry),
            ...LAUNCH_FIELDS.map((name) => code(fieldName(name), draft[name])),
            code("Sweep", sweepPoint(run)),
            code("Reference", draft.reference),
            code("Input ranges", draft.over),
            code("Lane 0 had", assignments(value?.operands ?? {}).join("\n")),
            code("Lane 0 returned", value?.result ?? ""),
            code("Lane 0 left", assignments(value?.outputs ?? {}).join("\n")),
          ]}
        />
      </Card>
      {toolchain && (
        <Card title="Measurement">
          <Facts
            facts={[
              ["GPU", gpu ? `${gpu.name}, ${gpu.arch}, ${count(gpu.sm_count, "SM")}` : "None"],
              ["UUID", gpu && <code>{gpu.uuid}</code>],
              [
                "Toolchain",
                `NVRTC ${toolchain.nvrtc}, ${gpu ? `driver ${gpu.driver}, ` : ""}opclock ${toolchain.opclock}`,
              ],
              ["Latency kernel", sampling(run.latency)],
              ["Throughput kernel", sampling(run.throughput)],
              ["Instruction mix", opcodes.map(([opcode, times]) => `${times}\u00a0${opcode}`).join(", ")],
              [
                "Took",
                Object.entries(run.timings_ms ?? {})
                  .map(([stage, ms]) => `${stage}\u00a0${whole(ms)}\u00a0ms`)
                  .join(", "),
              ],
            ]}
          />
        </Card>
      )}
    </div>
  );
}
