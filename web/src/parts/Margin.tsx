import type { VNode } from "preact";
import { margin } from "./format";

/** Stands beside a latency or a throughput. */
export function Margin({ of }: { of: { margin?: number } | null | undefined }): VNode | null {
  if (of?.margin === undefined) return null;
  return (
    <small class="margin" title="How far the timing harness itself may have moved this figure">
      {margin(of.margin)}
    </small>
  );
}
