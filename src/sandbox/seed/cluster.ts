import { tagsOf } from "../../model/blueprint/record.ts";
import type { DesiredAddon, DesiredCluster, TextMap } from "../../model/desired.ts";
import { LAST_AL2_MINOR } from "../catalog/amis.ts";
import { DEFAULT_MINOR, NEWEST_MINOR, parseMinor } from "../catalog/kubernetes-versions.ts";
import type { Cloud } from "../cloud/cloud.ts";
import { hexId } from "../cloud/ids.ts";
import { addAddon } from "../eks/addons.ts";
import { type Cluster, newResource } from "../eks/records.ts";
import { seedKey } from "../kms/keys.ts";
import type { Kubernetes } from "../kubernetes/work.ts";
import { seedCredentials } from "./credentials.ts";
import { namesCustomAmi } from "./images.ts";
import { type Network, seedNetwork, seedSecurityGroup } from "./network.ts";
import { seedNodeGroup } from "./node-groups.ts";
import { seedClusterRole, seedServiceAccountRole } from "./roles.ts";
import { listed, type Seed, seedOf, stackName, stackTags, toolTags } from "./seed.ts";

/** Makes what the file's own tool would have made. Nothing is validated: whatever the file names is made to exist. */
export function seedCluster(cloud: Cloud, file: DesiredCluster, kubernetes: Kubernetes): void {
  const seed = seedOf(cloud, file);
  const { region, now } = seed;
  if (region.clusters.has(file.name)) {
    throw new Error(`The cluster ${file.name} in ${file.region} is given twice. The sandbox can start from only one.`);
  }
  const network = seedNetwork(seed);
  const cluster = controlPlane(seed, network, kubernetes);
  region.clusters.set(file.name, cluster);
  for (const group of file.nodeGroups) seedNodeGroup(seed, cluster, network, group);
  seedCredentials(seed, cluster);

  const url = cluster.oidcIssuer.replace("https://", "");
  const providerArn = region.iamArn(`oidc-provider/${url}`);
  if (file.withOIDC)
    cloud.oidcProviders.set(providerArn, {
      url,
      clientIds: ["sts.amazonaws.com"],
      createdAt: now,
      tags: toolTags(seed),
    });

  for (const { name, version: wanted, configurationValues, serviceAccountRoleARN, tags } of addonsOf(seed)) {
    const version = cloud.addonCatalog.admit(name, cluster.minor, wanted);
    const role = serviceAccountRoleARN && seedServiceAccountRole(seed, serviceAccountRoleARN, providerArn);
    addAddon(region, cluster, { name, version, configurationValues, serviceAccountRoleArn: role, tags }, now);
  }
}

function addonsOf({ file, tool }: Seed): readonly (Pick<DesiredAddon, "name"> & Partial<DesiredAddon>)[] {
  const defaults = [
    ...(file.disableDefaultAddons ? [] : ["vpc-cni", "coredns", "kube-proxy"]),
    ...(tool.installsEbsDriver && !file.disableEBSCSIDriver ? ["aws-ebs-csi-driver"] : []),
  ];
  const missing = defaults.filter((name) => !file.addons.some((addon) => addon.name === name));
  return [...missing.map((name) => ({ name })), ...file.addons];
}

function minorOf({ version, nodeGroups }: DesiredCluster): number {
  if (version === "latest") return NEWEST_MINOR;
  const needsAl2 = nodeGroups.some(
    (group) => group.amiFamily?.toLowerCase() === "amazonlinux2" && !namesCustomAmi(group),
  );
  return parseMinor(version) ?? (needsAl2 ? LAST_AL2_MINOR : DEFAULT_MINOR);
}

/** What Rafay keeps in its own database, and daytwo in tags. */
function rafayTags({ labels = {}, blueprint, blueprintVersion, credentials }: DesiredCluster): TextMap {
  const records = [
    ...Object.entries(labels).map(([key, value]) => [`label/${key}`, value]),
    ...Object.entries({ blueprint, "blueprint-version": blueprintVersion, credentials }),
  ];
  return Object.fromEntries(
    records.flatMap(([key, value]) => (value === undefined ? [] : [[`daytwo.io/${key}`, value]])),
  );
}

function controlPlane(seed: Seed, { vpcId, subnets }: Network, kubernetes: Kubernetes): Cluster {
  const { file, tool, region, now } = seed;
  const arn = region.arn("eks", `cluster/${file.name}`);
  const id = hexId(32, arn).toUpperCase();
  const controlPlaneGroup = { name: `${stackName(seed)}-ControlPlaneSecurityGroup`, tags: stackTags(seed) };
  const rewritten: TextMap =
    file.kmsKeyArn && file.encryptExistingSecrets ? { "daytwo.io/secrets-rewritten": "true" } : {};
  const clusterGroup = {
    name: `eks-cluster-sg-${file.name}`,
    tags: { "aws:eks:cluster-name": file.name, [`kubernetes.io/cluster/${file.name}`]: "owned" },
  };
  return {
    ...newResource(
      file.name,
      arn,
      { ...stackTags(seed), ...rafayTags(file), ...rewritten, ...tagsOf({ placement: file.placement }) },
      now,
    ),
    minor: minorOf(file),
    issues: [],
    supportType: "EXTENDED",
    computeConfig: { enabled: false, nodePools: [] },
    endpoint: kubernetes.access.url,
    certificateAuthority: btoa(kubernetes.access.ca),
    kubernetes,
    registrations: new Map(),
    syncingNodes: false,
    serviceCidr: "10.100.0.0/16",
    authenticationMode: file.authenticationMode ?? "API_AND_CONFIG_MAP",
    accessEntries: new Map(),
    mappingsDue: new Map(),
    instanceProfiles: seed.cloud.instanceProfiles,
    seededUserData: new Set(),
    roleArn: seedClusterRole(seed),
    oidcIssuer: `https://oidc.eks.${region.name}.${region.domain}/id/${id}`,
    kmsKeyArn: file.kmsKeyArn ? seedKey(region, file.kmsKeyArn, now) : undefined,
    vpc: {
      vpcId,
      subnetIds: [...new Set(subnets.map(({ subnet }) => subnet.id))],
      securityGroupIds: [seedSecurityGroup(seed, vpcId, controlPlaneGroup)],
      clusterSecurityGroupId: seedSecurityGroup(seed, vpcId, clusterGroup),
      endpointPublicAccess: file.publicAccess ?? tool.endpoint === "public",
      endpointPrivateAccess: file.privateAccess ?? tool.endpoint === "private",
      publicAccessCidrs: listed(file.publicAccessCIDRs) ?? ["0.0.0.0/0"],
    },
    nodeGroups: new Map(),
    deletedGroups: [],
    addons: new Map(),
    editedAddons: new Set(),
    addedInsights: new Set(),
    insightsRefresh: { status: "COMPLETED", startedAt: now, endedAt: now },
    insightsRefreshedAt: now,
  };
}
