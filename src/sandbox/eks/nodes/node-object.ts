import type { TextMap } from "../../../model/desired.ts";
import { type InstanceType, instanceType } from "../../catalog/instance-types.ts";
import { newestPatch } from "../../catalog/kubernetes-versions.ts";
import { hexId } from "../../cloud/ids.ts";
import type { Region } from "../../cloud/region.ts";
import type { Instance } from "../../ec2/records.ts";
import { timestamp } from "../../kubernetes/objects.ts";
import type { Node, NodeTaint } from "../../kubernetes/schemas.ts";

/** What a node's group decides about it. */
export interface Membership {
  readonly labels: TextMap;
  readonly taints: readonly NodeTaint[];
  readonly minor: number;
  /** Whether EKS caps the number of pods, as it does on its own images in managed groups. */
  readonly capsPods: boolean;
  readonly diskGiB?: number;
}

/** What the hypervisor and the kernel leave of the advertised memory, roughly. */
const USABLE_MEMORY = 0.94;
const EVICTION_THRESHOLD_MIB = 100;
const GIB = 1024 ** 3;

export function privateDnsName({ name }: Region, host: string): string {
  return `${host}.${name === "us-east-1" ? "ec2" : `${name}.compute`}.internal`;
}

function maxPodsOf({ launchedFrom }: Instance, type: InstanceType, capped: boolean): number {
  const userData = Buffer.from(launchedFrom.data.UserData ?? "", "base64").toString();
  const written = [...userData.matchAll(/max-?pods["']?\s*[:=]\s*(\d+)/gi)].at(-1)?.[1];
  if (written) return Number(written);
  const byInterfaces = type.interfaces * (type.addressesPerInterface - 1) + 2;
  return capped ? Math.min(byInterfaces, type.vCpus > 30 ? 250 : 110) : byInterfaces;
}

/** 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest. */
const reservedMillicores = (vCpus: number): number =>
  Math.floor(Array.from({ length: vCpus }, (_, core) => [60, 10, 5, 5][core] ?? 2.5).reduce((a, b) => a + b, 0));

function resourcesOf(instance: Instance, membership: Membership): Record<"capacity" | "allocatable", TextMap> {
  const type = instanceType(instance.type);
  const pods = maxPodsOf(instance, type, membership.capsPods);
  const memoryMiB = Math.floor(type.memoryMiB * USABLE_MEMORY);
  const reservedMiB = 255 + 11 * pods + EVICTION_THRESHOLD_MIB;
  const volume = instance.launchedFrom.data.BlockDeviceMappings?.at(-1)?.Ebs?.VolumeSize;
  const diskBytes = (volume ?? membership.diskGiB ?? 20) * GIB;
  const counted = {
    pods: String(pods),
    ...(type.gpu?.manufacturer === "NVIDIA" && { "nvidia.com/gpu": String(type.gpu.count) }),
    ...(type.neuron && { "aws.amazon.com/neuron": String(type.neuron.count) }),
  };
  return {
    capacity: {
      ...counted,
      cpu: String(type.vCpus),
      memory: `${memoryMiB * 1024}Ki`,
      "ephemeral-storage": `${diskBytes / 1024}Ki`,
    },
    allocatable: {
      ...counted,
      cpu: `${type.vCpus * 1000 - reservedMillicores(type.vCpus)}m`,
      memory: `${Math.max(0, memoryMiB - reservedMiB) * 1024}Ki`,
      "ephemeral-storage": String(Math.max(0, Math.floor(diskBytes * 0.9) - GIB)),
    },
  };
}

/** The Node that an instance's kubelet would register, once the cloud provider and the EBS driver have labelled it. */
export function nodeObject(region: Region, instance: Instance, name: string, membership: Membership): Node {
  const { zone } = instance.subnet;
  const architecture = instanceType(instance.type).architecture === "arm64" ? "arm64" : "amd64";
  const os = region.images.get(instance.launchedFrom.data.ImageId ?? "")?.windows ? "windows" : "linux";
  const since = timestamp(instance.launchedAt);
  const labels = {
    "kubernetes.io/hostname": name,
    "kubernetes.io/arch": architecture,
    "kubernetes.io/os": os,
    "node.kubernetes.io/instance-type": instance.type,
    "topology.kubernetes.io/region": region.name,
    "topology.kubernetes.io/zone": zone,
    "topology.ebs.csi.aws.com/zone": zone,
    "beta.kubernetes.io/arch": architecture,
    "beta.kubernetes.io/os": os,
    "beta.kubernetes.io/instance-type": instance.type,
    "failure-domain.beta.kubernetes.io/region": region.name,
    "failure-domain.beta.kubernetes.io/zone": zone,
    "k8s.io/cloud-provider-aws": hexId(32, region.name),
    ...membership.labels,
  };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels },
    spec: {
      providerID: `aws:///${zone}/${instance.id}`,
      taints: membership.taints.length > 0 ? [...membership.taints] : undefined,
    },
    status: {
      ...resourcesOf(instance, membership),
      conditions: [
        { type: "Ready", status: "True", reason: "KubeletReady", lastHeartbeatTime: since, lastTransitionTime: since },
      ],
      addresses: [
        { type: "InternalIP", address: instance.privateIp },
        { type: "InternalDNS", address: name },
        { type: "Hostname", address: name },
      ],
      nodeInfo: {
        architecture,
        operatingSystem: os,
        kubeletVersion: `v1.${membership.minor}.${newestPatch(membership.minor)}-eks-sandbox`,
      },
    },
  };
}
