import type { Nodegroup } from "@aws-sdk/client-eks";
import { accessEntryOf } from "../aws/access-entries.ts";
import { readBelongings } from "../aws/belongings.ts";
import type { Aws } from "../aws/clients.ts";
import { describeGroups } from "../aws/node-groups.ts";
import { referencesOfScalingGroup } from "../aws/references.ts";
import { failedStacks, orphanedTemplates } from "../aws/remains.ts";
import { listedScalingGroup } from "../aws/scaling-groups.ts";
import { type Belongings, type Remains, referencesOf } from "../model/belongings.ts";
import type { Catalog } from "../model/catalog.ts";
import type { DesiredCluster } from "../model/desired.ts";
import type { LiveCluster, LiveNodeGroup } from "../model/live.ts";
import { hasTrouble } from "../model/trouble.ts";

/** The belongings of the groups that a plan may delete. */
export async function observeBelongings(
  aws: Aws,
  live: LiveCluster,
  leaving: readonly LiveNodeGroup[],
): Promise<Catalog["belongings"]> {
  const all = leaving.length > 0 ? await describeGroups(aws, live.identity.name) : [];
  const entries = leaving.map(async (group) => [group.name, await belongingsOf(aws, live, group, all)] as const);
  return new Map(await Promise.all(entries));
}

async function belongingsOf(aws: Aws, live: LiveCluster, group: LiveNodeGroup, all: Nodegroup[]): Promise<Belongings> {
  const clusterName = live.identity.name;
  if (group.kind === "self-managed") {
    const { name, stack, scalingGroupName: scalingGroup } = group;
    const described = await listedScalingGroup(aws, clusterName, scalingGroup);
    const [references] = await Promise.all([
      described ? referencesOfScalingGroup(aws, name, described) : { name, scalingGroup },
      // These do not depend on the role, so they are begun while that is looked for.
      readBelongings(
        aws,
        clusterName,
        { name, scalingGroup, stack, templateId: group.launchTemplate?.id },
        { others: all },
      ),
    ]);
    return readBelongings(aws, clusterName, { ...references, stack }, { others: all });
  }
  const own = all.find(({ nodegroupName }) => nodegroupName === group.name);
  const found = await readBelongings(aws, clusterName, referencesOf(group), {
    own,
    others: all.filter((each) => each !== own),
  });
  if (found.selfManagedNodes.length === 0 || live.authenticationMode === "CONFIG_MAP") return found;
  const entry = await accessEntryOf(aws, clusterName, found.role?.arn ?? group.roleArn).catch((error) => {
    if (!hasTrouble(error, "denied")) throw error;
  });
  return { ...found, hasNodeEntry: entry?.type?.startsWith("EC2") };
}

/** What is left of groups that are neither in the cluster nor in the file. */
export async function observeRemains(aws: Aws, desired: DesiredCluster, live: LiveCluster): Promise<Remains> {
  const { identity } = live;
  const isGone = (name: string): boolean =>
    ![...desired.nodeGroups, ...live.nodeGroups].some((each) => each.name === name);
  const unread: string[] = [];
  const searches = [failedStacks, orphanedTemplates].map((search) =>
    search(aws, identity, isGone).catch((error) => {
      if (!hasTrouble(error, "denied")) throw error;
      unread.push(error.message);
      return [];
    }),
  );
  const references = (await Promise.all(searches)).flat();
  const others = references.length > 0 ? await describeGroups(aws, identity.name) : [];
  const found = await Promise.all(references.map((each) => readBelongings(aws, identity.name, each, { others })));
  return { found, unread: unread.sort() };
}
