import type { Node } from "../model/workloads.ts";

export const HOSTNAME = "kubernetes.io/hostname";
export const ZONE = "topology.kubernetes.io/zone";
export const INSTANCE_TYPE = "node.kubernetes.io/instance-type";

export const EBS = "ebs.csi.aws.com";

export const zoneOf = ({ labels }: Node): string =>
  labels[ZONE] ?? labels["failure-domain.beta.kubernetes.io/zone"] ?? "";

/** Fargate's nodes and virtual kubelets advertise room that an ordinary pod cannot use. */
export const isVirtual = ({ labels, taints }: Node): boolean =>
  labels["eks.amazonaws.com/compute-type"] === "fargate" ||
  labels.type === "virtual-kubelet" ||
  taints.some(({ key }) => key.startsWith("virtual-kubelet.io/"));

/** The labels by which EKS, eksctl and Rafay say which group a node is in. */
export const GROUP_LABELS = [
  "eks.amazonaws.com/nodegroup",
  "alpha.eksctl.io/nodegroup-name",
  "alpha.rafay.io/nodegroup-name",
];

/** eksctl and Rafay name the group on the nodes of both kinds, and EKS only on its own. */
export const looksSelfManaged = ({ labels }: Node): boolean => GROUP_LABELS.findIndex((key) => key in labels) > 0;
