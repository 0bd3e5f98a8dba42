import type { Kube } from "../../kube/client.ts";
import { microTime } from "../../kube/lease.ts";
import { unlessMissing } from "../../model/trouble.ts";

const LEASE_SECONDS = 40;

/** The node's heartbeat. A PUT also creates, and unlike a POST it can be granted for one name alone. */
export async function renewLease(kube: Kube, name: string, nodeUid: string | undefined): Promise<void> {
  const path = `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${name}`;
  const live = await unlessMissing(kube.get<{ metadata: object }>(path));
  await kube.send("PUT", path, {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { ...live?.metadata, name, ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid: nodeUid }] },
    spec: {
      holderIdentity: name,
      leaseDurationSeconds: LEASE_SECONDS,
      renewTime: microTime(kube.now()),
    },
  });
}
