import { membershipOf } from "../forecast/membership.ts";
import type { Finding } from "../model/finding.ts";
import type { NodeChange, NodeRoleFate } from "../model/node-change.ts";
import type { Pod } from "../model/pod.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { plural, some } from "../model/words.ts";

/** Images of programs that call AWS. Any other may too. */
const CALLS_AWS =
  /(aws-(ebs|efs|fsx)-csi-driver|aws-load-balancer-controller|cluster-autoscaler|karpenter\/controller|external-dns|external-secrets|cloudwatch-agent|aws-for-fluent-bit|aws-otel-collector|velero|amazon-k8s-cni)$/;

const FATES: Readonly<Record<NodeRoleFate, string>> = {
  kept: "keeps its role, and pods reach that as before",
  "cut-off": "has a metadata hop limit of 1, which keeps pods from its role",
  another: "has another role",
};

const nameOf = ({ namespace, name }: Pod): string => `${namespace}/${name}`;

/** The pods of each replaced group that have no AWS role of their own, and so may be using the node's. */
export function nodeRoleFindings(snapshot: Snapshot, changes: readonly NodeChange[]): Finding[] {
  const groupOf = membershipOf(snapshot);
  return changes.flatMap((change): Finding[] => {
    if (change.kind !== "delete" || !change.nodeRole) return [];
    const { group, nodeRole } = change;
    const nodes = new Set(snapshot.workloads.nodes.filter((node) => groupOf(node) === group).map(({ name }) => name));
    // A pod on the host's network is no hop away.
    const users = snapshot.workloads.pods.filter(
      ({ nodeName = "", spec }) =>
        nodes.has(nodeName) && !spec.hasOwnRole && (nodeRole === "another" || !spec.hostNetwork),
    );
    if (users.length === 0) return [];
    const known = users.filter(({ spec }) => spec.images.some((image) => CALLS_AWS.test(image))).map(nameOf);
    const names = [...new Set([...known, ...users.map(nameOf)])];
    const callers = known.length > 0 ? ` Of those, ${some(known, 10)} must call AWS.` : "";
    return [
      {
        code: "pods-may-use-node-role",
        severity: nodeRole !== "kept" && known.length > 0 ? "risk" : "note",
        objects: [group, ...names],
        message: `The new ${group} ${FATES[nodeRole]}. ${plural(names.length, "pod")} with no role of their own may rely on the node's: ${some(names, 10)}.${callers}`,
        fix: "Give those that call AWS a role of their own, by IRSA or EKS Pod Identity.",
      },
    ];
  });
}
