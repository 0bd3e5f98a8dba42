import { type Cluster, DescribeAddonCommand, paginateListAddons } from "@aws-sdk/client-eks";
import type { Aws } from "../aws/clients.ts";
import { given } from "../aws/errors.ts";
import { hasOidcProvider as providerExists } from "../aws/oidc.ts";
import { collect } from "../aws/paging.ts";
import { scalingGroupsOf } from "../aws/scaling-groups.ts";
import { type UpdateScope, updateUnderWay } from "../aws/updates.ts";
import type { ClusterIdentity, Joining, LiveAddon, LiveCluster } from "../model/live.ts";
import { recordedIn } from "../model/ownership.ts";
import { hasTrouble, unlessMissing } from "../model/trouble.ts";
import type { EksUpdate } from "../model/updates.ts";
import { minorOf } from "../model/versions.ts";
import type { FoundCluster } from "./find-cluster.ts";
import type { Surroundings } from "./machine.ts";
import { observeManagedGroups } from "./managed-groups.ts";
import { observeSecurityGroups, observeSubnets } from "./network.ts";
import { observeSelfManagedGroups } from "./self-managed-groups.ts";
import { stackOf } from "./stacks.ts";

/** Reads the whole cluster. Calls wait only for the calls whose answers they need. */
export const observeCluster = (aws: Aws, found: FoundCluster): Promise<LiveCluster> => read(aws, found, false);

/** What is known a round trip sooner. It lacks what groups run, so it is only good for guessing what to read next. */
export const outlineCluster = (aws: Aws, found: FoundCluster): Promise<LiveCluster> => read(aws, found, true);

export const authenticationModeOf = ({ accessConfig }: Cluster): LiveCluster["authenticationMode"] =>
  accessConfig?.authenticationMode ?? "CONFIG_MAP";

async function read(aws: Aws, { identity, described }: FoundCluster, isOutline: boolean): Promise<LiveCluster> {
  const { tags = {}, resourcesVpcConfig: network } = described;
  const vpcId = given(network?.vpcId, "the cluster's VPC");
  const stack = stackOf(tags);
  const around: Surroundings = {
    clusterName: identity.name,
    clusterStack: stack,
    clusterSecurityGroupId: network?.clusterSecurityGroupId,
    isOutline,
    securityGroups: observeSecurityGroups(aws, vpcId),
    scalingGroups: scalingGroupsOf(aws, identity.name),
  };
  const [managed, selfManaged, addons, vpcSubnets, securityGroups, hasOidcProvider, update] = await Promise.all([
    observeManagedGroups(aws, around),
    observeSelfManagedGroups(aws, around),
    observeAddons(aws, identity.name),
    observeSubnets(aws, vpcId),
    around.securityGroups,
    oidcProviderExists(aws, identity, described),
    updateOf(aws, { name: identity.name }, described.status),
    around.scalingGroups,
  ]);
  const upgrade = update?.type === "VersionUpdate" ? update : undefined;
  const shown = given(described.version, "the cluster's version");
  return {
    identity,
    createdAt: described.createdAt?.toISOString(),
    status: given(described.status, "the cluster's status"),
    // EKS may show the new version before the upgrade has ended.
    version: upgrade?.params.Version === shown ? `1.${minorOf(shown) - 1}` : shown,
    upgrade,
    tags,
    stack,
    recorded: recordedIn(tags),
    publicAccess: network?.endpointPublicAccess ?? false,
    privateAccess: network?.endpointPrivateAccess ?? false,
    publicAccessCIDRs: network?.publicAccessCidrs ?? [],
    hasOidcProvider,
    kmsKeyArn: described.encryptionConfig?.[0]?.provider?.keyArn,
    ipv6: described.kubernetesNetworkConfig?.ipFamily === "ipv6",
    authenticationMode: authenticationModeOf(described),
    joining: joiningOf(described),
    vpcId,
    securityGroupId: network?.clusterSecurityGroupId,
    subnets: (network?.subnetIds ?? []).toSorted(),
    vpcSubnets,
    vpcSecurityGroupIds: [...securityGroups.keys()],
    nodeGroups: [...managed, ...selfManaged],
    addons,
  };
}

async function updateOf(aws: Aws, scope: UpdateScope, status: string | undefined): Promise<EksUpdate | undefined> {
  if (status !== "UPDATING") return undefined;
  return updateUnderWay(aws, scope).catch((error: unknown) => {
    if (!hasTrouble(error, "denied", "not-found")) throw error;
    return undefined;
  });
}

function joiningOf({
  endpoint,
  certificateAuthority: ca,
  kubernetesNetworkConfig: ranges,
}: Cluster): Joining | undefined {
  const serviceCidr = ranges?.ipFamily === "ipv6" ? ranges.serviceIpv6Cidr : ranges?.serviceIpv4Cidr;
  return endpoint && ca?.data && serviceCidr ? { endpoint, certificateAuthority: ca.data, serviceCidr } : undefined;
}

async function observeAddons(aws: Aws, clusterName: string): Promise<LiveAddon[]> {
  const { eks } = aws;
  const names = await collect(paginateListAddons({ client: eks }, { clusterName }), (page) => page.addons);
  const addons = names.sort().map(async (name): Promise<LiveAddon[]> => {
    const reply = await unlessMissing(eks.send(new DescribeAddonCommand({ clusterName, addonName: name })));
    if (!reply) return [];
    const addon = given(reply.addon, "the add-on");
    return [
      {
        name,
        status: given(addon.status, "the add-on's status"),
        version: given(addon.addonVersion, "the add-on's version"),
        configurationValues: addon.configurationValues || undefined,
        serviceAccountRoleARN: addon.serviceAccountRoleArn || undefined,
        hasPodIdentity: !!addon.podIdentityAssociations?.length,
        update: await updateOf(aws, { name: clusterName, addonName: name }, addon.status),
      },
    ];
  });
  return (await Promise.all(addons)).flat();
}

async function oidcProviderExists(
  aws: Aws,
  cluster: ClusterIdentity,
  { identity }: Cluster,
): Promise<boolean | undefined> {
  const issuer = identity?.oidc?.issuer;
  if (!issuer) return false;
  try {
    return await providerExists(aws, cluster, issuer);
  } catch (error) {
    // Many who may change a cluster may not read IAM, and most files do not need the answer.
    if (hasTrouble(error, "denied")) return undefined;
    throw error;
  }
}
