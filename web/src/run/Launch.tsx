// The blocks that a run was timed in. Sizes are written as they are typed, since "1,024" in a field is two values.
import type { VNode } from "preact";
import { LAUNCH_FIELDS } from "../api/requests";
import type { Run } from "../api/types";

/** "256 threads a block, 2 blocks a cluster" */
export function launchInBrief({ launch, throughput }: Run): string {
  if (!launch) return "";
  const { threads, cluster, shared_bytes: bytes, same_blocks: same } = launch;
  return [
    same ? `${threads} thread${threads === 1 ? "" : "s"} a block` : "one warp for the latency",
    !same && throughput && `${throughput.threads} threads for the throughput`,
    cluster > 1 && `${cluster} blocks a cluster`,
    bytes > 0 && `${bytes} bytes of dynamic shared memory`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function LaunchLine({ run }: { run: Run }): VNode | null {
  const { launch, request } = run;
  if (!launch) return null;
  const given = LAUNCH_FIELDS.some((name) => (request[name] ?? request.sweep?.[name]) !== undefined);
  return (
    <p class="line">
      <span class="pill">{given ? "Launch" : "Launch, chosen from the code"}</span>{" "}
      {launch.same_blocks
        ? `${launchInBrief(run)}. The latency is for one ${launch.cluster > 1 ? "cluster" : "block"} alone, and the throughput for as many as fit.`
        : `The code does not meet other warps: ${launchInBrief(run)}.`}
    </p>
  );
}
