import type { Taint } from "../../model/desired.ts";
import type { GroupDefinition } from "../../model/node-change.ts";
import type { Resources } from "../../model/pod.ts";
import type { InstanceType } from "../../model/snapshot.ts";
import type { Node } from "../../model/workloads.ts";
import { EBS, HOSTNAME, INSTANCE_TYPE, ZONE, zoneOf } from "../labels.ts";

/** What the node controller, the cloud and autoscalers put on one node for a while. */
const PASSING_TAINT =
  /^(node\.(cloudprovider\.)?kubernetes\.io\/|karpenter\.sh\/disrupt|aws-node-termination-handler\/)|ClusterAutoscaler$/;
/** What a network or storage agent lifts once it runs. */
const STARTUP_TAINT = /not-ready$/;
/** The domains under which the kubelet, EKS and drivers label each node themselves. Other labels were put on by hand. */
const AUTOMATIC_LABEL =
  /^(?!node-r)(topology\.[^/]*|([^/]*\.)?(kubernetes\.io|k8s\.io|amazonaws\.com|aws|eksctl\.io|rafay\.io|nvidia\.com))\//;
const ZONE_ID = "topology.k8s.aws/zone-id";

const MIB = 2 ** 20;

const lasting = (taints: readonly Taint[]): Taint[] => taints.filter(({ key }) => !PASSING_TAINT.test(key));

/** A healthy node that is like another in all but its name. */
export function nodeLike(node: Node, name: string): Node {
  const ownNames = [node.name, node.labels[HOSTNAME], node.instanceId];
  const labels = Object.entries(node.labels).map(([key, value]) => [
    key,
    ownNames.includes(value) && !key.includes("nodegroup") ? name : value,
  ]);
  return {
    ...node,
    name,
    labels: Object.fromEntries(labels),
    taints: lasting(node.taints),
    cordoned: false,
    ready: true,
    instanceId: undefined,
  };
}

/** As EKS's images work it out. */
function maxPodsOf({ interfaces, addressesPerInterface, vcpus }: InstanceType): number {
  return Math.min(interfaces * (addressesPerInterface - 1) + 2, vcpus > 30 ? 250 : 110);
}

/** The machine, less what the system (7.5% of memory) and EKS's kubelet settings keep back. */
function allocatableOf(type: InstanceType, pods: number): Resources {
  const { vcpus, memoryMiB, accelerators } = type;
  const reservedCpu =
    60 + (vcpus > 1 ? 10 : 0) + 5 * Math.min(2, Math.max(0, vcpus - 2)) + 2.5 * Math.max(0, vcpus - 4);
  return {
    ...accelerators,
    cpu: Math.floor(vcpus * 1000 - reservedCpu),
    memory: Math.floor(memoryMiB * 0.925 - (11 * pods + 255) - 100) * MIB,
    // What is left of EKS's smallest default disk, 20 GiB.
    "ephemeral-storage": 17 * 1024 * MIB,
  };
}

export interface Launch {
  readonly name: string;
  readonly definition: GroupDefinition;
  readonly typeName: string;
  readonly type: InstanceType;
  readonly zone: string;
  readonly zoneId?: string;
  /** A present node of the same group, and one of the same type. They show what no definition says. */
  readonly sibling?: Node;
  readonly twin?: Node;
}

/** A node as its group's definition makes it. Labels and taints that were put on its siblings by hand are not there. */
export function nodeFrom({ name, definition, typeName, type, zone, zoneId, sibling, twin }: Launch): Node {
  const like = sibling && nodeLike(sibling, name);
  const inherited = Object.entries(like?.labels ?? {})
    .filter(([key]) => (definition.opaque || AUTOMATIC_LABEL.test(key)) && !key.endsWith("/nodegroup-image"))
    .map(([key, value]) => [key, sibling && value === zoneOf(sibling) ? zone : value]);
  const [os, arch] = [definition.windows ? "windows" : "linux", type.arm ? "arm64" : "amd64"];
  const region = /^[a-z-]+-\d+/.exec(zone)?.[0] ?? zone;
  const labels = {
    ...(like ? Object.fromEntries(inherited) : { [`topology.${EBS}/zone`]: zone }),
    ...definition.labels,
    ...(definition.managed && {
      "eks.amazonaws.com/nodegroup": definition.name,
      "eks.amazonaws.com/capacityType": definition.spot ? "SPOT" : "ON_DEMAND",
    }),
    ...(zoneId && { [ZONE_ID]: zoneId }),
    [HOSTNAME]: name,
    [ZONE]: zone,
    [INSTANCE_TYPE]: typeName,
    "topology.kubernetes.io/region": region,
    "kubernetes.io/os": os,
    "kubernetes.io/arch": arch,
    "beta.kubernetes.io/os": os,
    "beta.kubernetes.io/arch": arch,
    "beta.kubernetes.io/instance-type": typeName,
    "failure-domain.beta.kubernetes.io/zone": zone,
    "failure-domain.beta.kubernetes.io/region": region,
  };
  const pods = definition.maxPods ?? (twin && twin === sibling ? twin.allocatable.pods : undefined) ?? maxPodsOf(type);
  const disk = sibling?.allocatable["ephemeral-storage"];
  return {
    name,
    labels,
    taints: [
      ...definition.taints.filter(({ key }) => !STARTUP_TAINT.test(key)),
      ...((definition.opaque && like?.taints) || []),
    ],
    cordoned: false,
    ready: true,
    allocatable: {
      ...(twin?.allocatable ?? allocatableOf(type, pods)),
      ...(disk && { "ephemeral-storage": disk }),
      pods,
    },
    // Most types share 28 attachments between their network interfaces, root disk and volumes.
    volumeLimits: twin?.volumeLimits ?? { [EBS]: 27 - type.interfaces },
  };
}
