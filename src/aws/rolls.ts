import { type AutoScalingGroup, paginateDescribeScalingActivities } from "@aws-sdk/client-auto-scaling";
import type { Nodegroup } from "@aws-sdk/client-eks";
import { canonical } from "../model/digest.ts";
import { type EksUpdate, isUnderWay, type Launch, type UnfinishedRoll } from "../model/updates.ts";
import type { Aws } from "./clients.ts";
import { given } from "./errors.ts";
import { membersOf } from "./members.ts";
import { templateOf } from "./scaling-groups.ts";
import { describeUpdates, listUpdates } from "./updates.ts";

// EKS does not tell how far a roll has come, but the group's Auto Scaling group does.

/** EKS lists updates in no order. Without a sign of an unfinished roll, a longer history is not worth reading. */
const SHORT_HISTORY = 24;
/** Nor is one that is longer than its share of this, so that a cluster's histories take one round trip together. */
const ALL_HISTORIES = 48;

export const launchOf = ({ version, releaseVersion: release, launchTemplate }: Nodegroup): Launch => ({
  version,
  release,
  template: launchTemplate?.version,
});

/** Whether some instance differs from what the group would launch now. A roll that stops halfway leaves that. */
export const isMixed = (group: AutoScalingGroup | undefined): boolean =>
  !!group?.Instances?.some(({ LaunchTemplate }) => LaunchTemplate?.Version !== templateOf(group)?.Version);

/** The instances that were there when a roll began, and later ones that are just like those. */
export async function oldInstances(aws: Aws, group: AutoScalingGroup | undefined, since: number): Promise<string[]> {
  const members = group ? await membersOf(aws, group) : [];
  const versions = new Map(group?.Instances?.map((each) => [each.InstanceId, each.LaunchTemplate?.Version]));
  const old = new Set(
    members.flatMap(({ id, launchedAt = Infinity }) => (launchedAt <= since ? [versions.get(id)] : [])),
  );
  return members.flatMap(({ id }) => (old.has(versions.get(id)) ? id : []));
}

/** When each instance went that was there at `since`, the latest first. Those that came and went do not count. */
export async function departures({ autoscaling }: Aws, AutoScalingGroupName: string, since: number): Promise<number[]> {
  const gone = new Map<string, number>();
  for await (const { Activities = [] } of paginateDescribeScalingActivities(
    { client: autoscaling },
    { AutoScalingGroupName },
  )) {
    for (const { Description = "", StartTime, StatusCode } of Activities) {
      const [, verb, id] = /^(Launching|Terminating).*?(i-\w+)/.exec(Description) ?? [];
      const at = StartTime?.getTime() ?? 0;
      if (!id || at <= since || StatusCode === "Failed" || StatusCode === "Cancelled") continue;
      if (verb === "Launching") gone.delete(id);
      else gone.set(id, at);
    }
    // Those that have not ended come first, and then the newest.
    if ((Activities.at(-1)?.StartTime?.getTime() ?? Infinity) <= since) break;
  }
  return [...gone.values()].sort((a, b) => b - a);
}

export async function unfinishedRoll(
  aws: Aws,
  group: Nodegroup,
  scalingGroup: AutoScalingGroup | undefined,
  groupCount = 1,
): Promise<UnfinishedRoll | undefined> {
  const scope = { name: given(group.clusterName, "the group's cluster"), nodegroupName: group.nodegroupName };
  const ids = await listUpdates(aws, scope);
  const isLong = ids.length > Math.min(SHORT_HISTORY, ALL_HISTORIES / groupCount);
  if (isLong && group.status === "ACTIVE" && !isMixed(scalingGroup)) return undefined;
  const isRolling = (update: EksUpdate): boolean => update.type === "VersionUpdate" && isUnderWay(update);
  // Only a roll that is under way ends the search early, so an idle group's history is read in one round trip.
  const updates = await describeUpdates(
    aws,
    scope,
    ids,
    isRolling,
    group.status === "ACTIVE" ? SHORT_HISTORY : undefined,
  );
  const rolls = updates.filter(({ type }) => type === "VersionUpdate").sort((a, b) => b.startedAt - a.startedAt);
  const latest = rolls.find(isUnderWay) ?? rolls[0];
  if (!latest || latest.status === "Successful") return undefined;
  // The nodes that an earlier attempt has brought are not old.
  const other = rolls.findIndex(
    ({ status, params }) => status === "Successful" || canonical(params) !== canonical(latest.params),
  );
  const first = isUnderWay(latest) ? latest : (rolls[(other < 0 ? rolls.length : other) - 1] ?? latest);
  return { ...latest, old: await oldInstances(aws, scalingGroup, first.startedAt) };
}
