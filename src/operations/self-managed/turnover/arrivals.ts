import type { RollRecord } from "../../../model/roll-record.ts";
import { type Goal, isFresh, isOutdated } from "../../../model/turnover.ts";
import { minorOf } from "../../../model/versions.ts";
import { some } from "../../../model/words.ts";
import { failed, type Move, waiting } from "../../framework/task.ts";
import { JOIN_TIMEOUT_MS, whyNotLaunched } from "../scaling-group.ts";
import { type Context, isUp, type Machine } from "./state.ts";

interface Arrivals {
  readonly record: RollRecord;
  readonly goal: Goal;
  readonly machines: readonly Machine[];
  readonly staying: readonly Machine[];
}

/** Gives nothing once the group has all its instances, and the new ones that are to stay take pods. */
export async function awaitNodes(
  context: Context,
  { record, goal, machines, staying }: Arrivals,
): Promise<Move | undefined> {
  const { memo, now, remember } = context;
  const fresh = staying.filter((machine) => isFresh(machine, goal) && !isOutdated(machine, goal));
  const skewed = skewOf(context, fresh, machines);
  if (skewed) return failed(skewed);
  // EC2 takes a moment to show an instance, and with it its image.
  const launching = machines.length < record.peak || machines.some(({ ami }) => !ami);
  const late = some(fresh.filter((machine) => !isUp(machine)).map(({ id }) => id));
  if (!launching && !late) return undefined;

  const { awaitedAt = now } = memo;
  await remember({ ...memo, awaitedAt });
  if (now - awaitedAt < JOIN_TIMEOUT_MS) {
    return waiting(launching ? "waiting for a new instance" : `waiting for the node of ${late} to be Ready`);
  }
  return failed(
    launching
      ? `${await whyNotLaunched(context)} Mend that, and apply again.`
      : `The new instance ${late} has not become a Ready node in 15 minutes. Check that its image suits the group's user data, and that the CNI runs on it, and apply again.`,
  );
}

/** Where an image's name does not tell its Kubernetes version, the first node does. */
function skewOf({ input }: Context, fresh: readonly Machine[], all: readonly Machine[]): string | undefined {
  const { controlPlane, ami } = input;
  const minorsOf = (machines: readonly Machine[]): number[] =>
    machines.flatMap(({ node }) => minorOf(node?.status?.nodeInfo?.kubeletVersion ?? "") || []);
  const [minor] = minorsOf(fresh);
  if (!controlPlane || minor === undefined) return undefined;
  const others = minorsOf(all.filter((machine) => !fresh.includes(machine)));
  const runs = `The image ${ami} runs Kubernetes 1.${minor}`;
  if (minor > minorOf(controlPlane)) return `${runs}, newer than the control plane. Name one for ${controlPlane}.`;
  if (others.length === 0 || minor >= Math.min(...others)) return undefined;
  return `${runs}, and nodes do not go back. Name one for 1.${Math.min(...others)} or later.`;
}
