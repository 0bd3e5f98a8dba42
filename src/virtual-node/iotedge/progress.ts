import { plural } from "../../model/words.ts";
import { timeOf } from "../conditions.ts";
import type { Standing } from "../standing.ts";
import { type Counts, countsOf } from "./counts.ts";
import type { Deployer, View } from "./deployer.ts";
import type { Deployment, Draft } from "./hub.ts";
import type { Wish } from "./wish.ts";

export const IN_TURN = "It waits its turn within the hub's rate limit.";

/** Never Failed: a ReplicaSet would make the pod again, which mends no device and uses up the hub's calls. */
export function progressOf(id: string, counts: Counts): Standing {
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

/** Such as Microsoft's connector leaves behind. */
function rivalsOf({ targetCondition, priority }: Draft, { others }: View): string[] {
  return others
    .filter((other) => other.targetCondition === targetCondition && other.priority === priority)
    .slice(0, 1)
    .map(
      ({ id }) => `The deployment ${id} has the same condition and priority, and gets the devices if this one goes.`,
    );
}

/** A pod is Ready only if what the devices report on is what it asks for now. */
export function standingOf(
  deployer: Deployer,
  view: View,
  wish: Wish | undefined,
  live: Deployment | undefined,
): Standing {
  if (wish?.kind === "nothing") return wish.standing;
  const { trouble } = deployer;
  const draft = wish?.kind === "deployment" ? wish.draft : undefined;
  const isBehind = draft && (["id", "targetCondition", "priority"] as const).some((key) => draft[key] !== live?.[key]);
  const hold = draft && deployer.holdOn(draft);
  const fault = wish?.kind === "unclear" ? wish.fault : hold?.isRefusal ? hold.message : undefined;
  const why = fault ?? trouble ?? hold?.message ?? IN_TURN;
  const waiting = { ready: false, reason: fault ? "DeploymentRefused" : "WaitingForHub" };
  const notes = wish?.kind === "deployment" ? [...wish.notes, ...rivalsOf(wish.draft, view)] : [];
  if (!live) {
    return {
      phase: "Pending",
      ...waiting,
      message: ["The hub has no deployment for the pod yet.", why, ...notes].join(" "),
    };
  }
  const progress = progressOf(live.id, countsOf(live, view.at));
  const lag = fault || isBehind ? [`The pod's latest change is not in the hub. ${why}`] : [];
  const age = trouble ? [`The hub was last read at ${timeOf(view.at)}.`] : [];
  return {
    ...progress,
    ...(lag.length > 0 && waiting),
    message: [progress.message, ...lag, ...age, ...notes].join(" "),
  };
}
