import { z } from "zod";
import type { Aws } from "../aws/clients.ts";
import { parseConfiguration } from "../model/configuration.ts";
import type { GroupInstance, LiveCluster } from "../model/live.ts";
import { definitionOf, type GroupDefinition } from "../model/node-change.ts";
import type { CloudFacts } from "../model/snapshot.ts";
import { observeSupply } from "./supply.ts";

/** `extra` are groups that do not exist yet. Their types are looked up too, but they are not listed. */
export async function observeCloudFacts(
  aws: Aws,
  live: LiveCluster,
  extra: readonly GroupDefinition[],
): Promise<CloudFacts> {
  const groups = live.nodeGroups.map(definitionOf);
  const instances = live.nodeGroups.flatMap((group): readonly GroupInstance[] => group.instances);
  const running = instances.flatMap(({ type }) => type ?? []);
  return {
    groups,
    subnets: Object.fromEntries(
      live.vpcSubnets.map(({ id, zone, zoneId, freeAddresses: free, forPods }) => [
        id,
        { zone, zoneId, free, forPods },
      ]),
    ),
    controlPlaneSubnets: [...live.subnets],
    ipv6: live.ipv6,
    cni: cniOf(live),
    instances: Object.fromEntries(instances.map(({ id, type, zone }) => [id, { type, zone }])),
    ...(await observeSupply(aws, [...groups, ...extra], running)),
  };
}

const count = z.coerce.number().int().min(0).optional().catch(undefined);
const flag = z.coerce.string().pipe(z.stringbool()).catch(false);
const cniSettingsSchema = z.object({
  ENABLE_PREFIX_DELEGATION: flag,
  AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: flag,
  WARM_ENI_TARGET: count,
  WARM_PREFIX_TARGET: count,
  WARM_IP_TARGET: count,
  MINIMUM_IP_TARGET: count,
});

function cniOf({ addons }: LiveCluster): CloudFacts["cni"] {
  const addon = addons.find(({ name }) => name === "vpc-cni");
  const env = cniSettingsSchema.parse(Object(Object(parseConfiguration(addon?.configurationValues)).env));
  return {
    isAddon: !!addon,
    prefixes: env.ENABLE_PREFIX_DELEGATION,
    customNetworking: env.AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG,
    warmInterfaces: env.WARM_ENI_TARGET,
    warmPrefixes: env.WARM_PREFIX_TARGET,
    warmAddresses: env.WARM_IP_TARGET,
    minimumAddresses: env.MINIMUM_IP_TARGET,
  };
}
