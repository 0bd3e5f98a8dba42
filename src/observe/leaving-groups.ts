import { accessEntryOf } from "../aws/access-entries.ts";
import { type Company, readBelongings } from "../aws/belongings.ts";
import type { Aws } from "../aws/clients.ts";
import { describeTemplates } from "../aws/launch-templates.ts";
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
  const templates = describeTemplates(
    aws,
    leaving.flatMap(({ launchTemplate }) => launchTemplate?.id ?? []),
  );
  const entries = leaving.map(
    async (group) => [group.name, await belongingsOf(aws, live, group, { others: all, templates })] as const,
  );
  return new Map(await Promise.all(entries));
}

async function belongingsOf(aws: Aws, live: LiveCluster, group: LiveNodeGroup, company: Company): Promise<Belongings> {
  const clusterName = live.identity.name;
  if (group.kind === "self-managed") {
    const { name, stack, scalingGroupName: scalingGroup, launchTemplate } = group;
    const described = listedScalingGroup(aws, clusterName, scalingGroup);
    const [references] = await Promise.all([
      described.then((each) => (each ? referencesOfScalingGroup(aws, name, each) : { name, scalingGroup })),
      // What does not depend on the role is begun while that is looked for. A plan reads nothing twice.
      readBelongings(aws, clusterName, { name, scalingGroup, stack, templateId: launchTemplate?.id }, company),
    ]);
    return readBelongings(aws, clusterName, { ...references, stack }, company);
  }
  const own = company.others.find(({ nodegroupName }) => nodegroupName === group.name);
  const others = company.others.filter((each) => each !== own);
  const found = await readBelongings(aws, clusterName, referencesOf(group), { ...company, own, others });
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
