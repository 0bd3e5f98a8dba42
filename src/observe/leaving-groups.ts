import { readBelongings } from "../aws/belongings.ts";
import type { Aws } from "../aws/clients.ts";
import { describeGroups } from "../aws/node-groups.ts";
import { referencesOf } from "../model/belongings.ts";
import type { Catalog } from "../model/catalog.ts";
import type { LiveManagedGroup } from "../model/live.ts";

/** The belongings of the groups that a plan may delete. */
export async function observeBelongings(
  aws: Aws,
  clusterName: string,
  leaving: readonly LiveManagedGroup[],
): Promise<Catalog["belongings"]> {
  const all = leaving.length > 0 ? await describeGroups(aws, clusterName) : [];
  const entries = leaving.map(async (group) => {
    const own = all.find(({ nodegroupName }) => nodegroupName === group.name);
    const others = all.filter((each) => each !== own);
    return [group.name, await readBelongings(aws, clusterName, referencesOf(group), { own, others })] as const;
  });
  return new Map(await Promise.all(entries));
}
