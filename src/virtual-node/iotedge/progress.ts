import { plural } from "../../model/words.ts";
import type { Standing } from "../standing.ts";
import type { Deployment } from "./hub.ts";

/** Never Failed: a ReplicaSet would make the pod again, which mends no device and uses up the hub's calls. */
export function progressOf({ id, systemMetrics }: Deployment): Standing {
  const counts = systemMetrics?.results ?? {};
  const { targetedCount: targeted, appliedCount: applied = 0 } = counts;
  const { reportedSuccessfulCount: successful = 0, reportedFailedCount: failed = 0 } = counts;
  const pending = (reason: string, message: string): Standing => ({ phase: "Pending", reason, message });

  if (targeted === undefined) return pending("NotEvaluated", `IoT Hub has not counted the devices of ${id} yet.`);
  if (targeted === 0) return pending("NoDevices", `No device matches the targetCondition of ${id}, as last counted.`);
  if (applied === 0) {
    const cause = "Another deployment outranks it, or it is still being applied.";
    return pending("NotApplied", `${id} is aimed at ${plural(targeted, "device")}, and applied to none. ${cause}`);
  }
  const tally = `${id} is applied to ${applied} of ${plural(targeted, "device")}: ${successful} reported success`;
  if (failed > 0) return { phase: "Running", reason: "DevicesFailing", message: `${tally}, and ${failed} failure.` };
  if (successful < applied) return { phase: "Running", reason: "AwaitingReports", message: `${tally} so far.` };
  return { phase: "Running", ready: true, message: `${tally}.` };
}
