import type { V1Lease } from "@kubernetes/client-node";
import { hasTrouble, ServiceError, unlessMissing } from "../model/trouble.ts";
import type { Kube } from "./client.ts";

/** The API server wants a Lease's times in microseconds. */
export const microTime = (ms: number): string => new Date(ms).toISOString().replace("Z", "000Z");

// Machines with databases of their own know nothing of each other's tasksets. They take turns by a Lease. Its times are
// all the API server's, so their own clocks need not agree.

const LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
/** After this long without a renewal, its holder is taken for dead. */
const DURATION_SECONDS = 60;
/** Lists what the holder is working on. The Lease goes with the last of those. */
const SHARES = "daytwo.io/for";
/** The tasks of one holder race each other for it too. */
const MAX_ATTEMPTS = 5;
/** If a write to it is acknowledged this late, as to a process that was frozen meanwhile, it is read again. */
const STALE_MS = 20_000;

export interface Claim {
  readonly name: string;
  readonly holder: string;
  /** Tells the holder's tasks apart. It has no space in it. */
  readonly share: string;
}

interface Standing {
  readonly lease?: V1Lease;
  readonly holder?: string;
  readonly shares: readonly string[];
  readonly leftMs: number;
  readonly now: number;
}

async function read(kube: Kube, name: string): Promise<Standing> {
  const lease = await unlessMissing(kube.get<V1Lease>(`${LEASES}/${name}`));
  const now = kube.now();
  const { holderIdentity: holder, renewTime = 0, leaseDurationSeconds = 0 } = lease?.spec ?? {};
  const leftMs = new Date(renewTime).getTime() + leaseDurationSeconds * 1000 - now;
  return { lease, holder, shares: lease?.metadata?.annotations?.[SHARES]?.split(" ") ?? [], leftMs, now };
}

/** Every write is conditional on what was read. Whoever loses a race reads again, and in the end fails as `busy`. */
async function change<T>(
  kube: Kube,
  name: string,
  decide: (standing: Standing) => Promise<T>,
  attempt = 1,
): Promise<T> {
  try {
    const standing = await read(kube, name);
    const decided = await decide(standing);
    if (kube.now() - standing.now < STALE_MS) return decided;
    throw new ServiceError(`Kubernetes took too long over the Lease ${name}, which may have run out since.`, "busy");
  } catch (error) {
    if (attempt === MAX_ATTEMPTS || !hasTrouble(error, "busy", "not-found")) throw error;
    return change(kube, name, decide, attempt + 1);
  }
}

async function write(
  kube: Kube,
  { name, holder }: Claim,
  { lease, now }: Standing,
  shares: readonly string[],
): Promise<void> {
  const { uid, resourceVersion } = lease?.metadata ?? {};
  await kube.send(lease ? "PUT" : "POST", lease ? `${LEASES}/${name}` : LEASES, {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { name, uid, resourceVersion, annotations: { [SHARES]: shares.join(" ") } },
    spec: {
      holderIdentity: holder,
      leaseDurationSeconds: DURATION_SECONDS,
      renewTime: microTime(now),
    },
  });
}

const isHeld = ({ holder, shares }: Standing, claim: Claim): boolean =>
  holder === claim.holder && shares.includes(claim.share);

async function renew(kube: Kube, claim: Claim, standing: Standing): Promise<undefined> {
  if (standing.leftMs <= (DURATION_SECONDS * 1000 * 2) / 3) await write(kube, claim, standing, standing.shares);
}

/** Takes or renews the Lease. Gives the name of whoever holds it instead. */
export const holdLease = (kube: Kube, claim: Claim): Promise<string | undefined> =>
  change(kube, claim.name, async (standing) => {
    const { holder, shares, leftMs } = standing;
    if (isHeld(standing, claim)) return renew(kube, claim, standing);
    if (holder && holder !== claim.holder && leftMs > 0) return holder;
    await write(kube, claim, standing, [...(holder === claim.holder ? shares : []), claim.share]);
    return undefined;
  });

/** Renews the Lease, but only if nobody else has had it since it was taken, however long ago. Gives whether that is so. */
export const keepLease = (kube: Kube, claim: Claim): Promise<boolean> =>
  change(kube, claim.name, async (standing) => {
    if (isHeld(standing, claim)) await renew(kube, claim, standing);
    return isHeld(standing, claim);
  });

/** Whoever else holds the Lease for the same share. It only reads. */
export async function rivalFor(kube: Kube, claim: Claim): Promise<string | undefined> {
  const { holder, shares, leftMs } = await read(kube, claim.name);
  return holder !== claim.holder && shares.includes(claim.share) && leftMs > 0 ? holder : undefined;
}

export const releaseLease = (kube: Kube, claim: Claim): Promise<void> =>
  change(kube, claim.name, async (standing) => {
    if (!isHeld(standing, claim)) return;
    const others = standing.shares.filter((share) => share !== claim.share);
    if (others.length > 0) return write(kube, claim, standing, others);
    const { uid, resourceVersion } = standing.lease?.metadata ?? {};
    await kube.send("DELETE", `${LEASES}/${claim.name}`, { preconditions: { uid, resourceVersion } });
  });
