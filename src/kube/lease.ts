import type { V1Lease } from "@kubernetes/client-node";
import { unlessMissing } from "../model/trouble.ts";
import type { Kube } from "./client.ts";

// Machines with databases of their own know nothing of each other's tasksets. They take turns by a Lease.

const LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
/** After this long without a renewal, its holder is taken for dead. */
const DURATION_SECONDS = 60;

const read = (kube: Kube, name: string): Promise<V1Lease | undefined> => unlessMissing(kube.get(`${LEASES}/${name}`));

/** Takes or renews the Lease. Gives the name of whoever holds it instead. Losing a race for it fails as `busy`. */
export async function holdLease(kube: Kube, name: string, holder: string, now: number): Promise<string | undefined> {
  const lease = await read(kube, name);
  const { holderIdentity, renewTime = 0, leaseDurationSeconds = 0 } = lease?.spec ?? {};
  const left = new Date(renewTime).getTime() + leaseDurationSeconds * 1000 - now;
  if (holderIdentity && holderIdentity !== holder && left > 0) return holderIdentity;
  if (holderIdentity === holder && left > (DURATION_SECONDS * 1000 * 2) / 3) return undefined;

  await kube.send(lease ? "PUT" : "POST", lease ? `${LEASES}/${name}` : LEASES, {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { name, resourceVersion: lease?.metadata?.resourceVersion },
    spec: {
      holderIdentity: holder,
      leaseDurationSeconds: DURATION_SECONDS,
      // The API server wants microseconds.
      renewTime: new Date(now).toISOString().replace("Z", "000Z"),
    },
  });
  return undefined;
}

export async function releaseLease(kube: Kube, name: string, holder: string): Promise<void> {
  const lease = await read(kube, name);
  if (lease?.spec?.holderIdentity !== holder) return;
  const { uid, resourceVersion } = lease.metadata ?? {};
  await unlessMissing(kube.send("DELETE", `${LEASES}/${name}`, { preconditions: { uid, resourceVersion } }));
}
