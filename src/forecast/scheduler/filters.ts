import type { HostPort } from "../../model/pod.ts";
import { isWithin } from "../census/storage.ts";
import type { Cluster } from "../play/cluster.ts";
import type { Host, Tenant } from "../play/parts.ts";
import type { Neighbours } from "./neighbours.ts";
import { SELECTED, TOLERATED } from "./node-rules.ts";

/** Why a pod does not fit a node, from the plainest reason to the subtlest. A node is named for the first that holds. */
export const MISFITS = [
  "closed",
  "selector",
  "taint",
  "volume",
  "resources",
  "port",
  "attachments",
  "claim",
  "spread",
  "affinity",
  "repulsion",
] as const;
export type Misfit = (typeof MISFITS)[number];

export type Filter = (host: Host) => Misfit | undefined;

const ANY_ADDRESS = "0.0.0.0";

const collide = (a: HostPort, b: HostPort): boolean =>
  a.port === b.port && a.protocol === b.protocol && (a.ip === b.ip || a.ip === ANY_ADDRESS || b.ip === ANY_ADDRESS);

function lacksRoom({ kind }: Tenant, { free }: Host): boolean {
  for (const { resource, amount } of kind.demand) if (amount > (free[resource] ?? 0)) return true;
  return false;
}

function exceedsAttachments({ storage }: Tenant, host: Host): boolean {
  return storage.attachments.some(({ driver }) => {
    const limit = host.node.volumeLimits[driver] ?? Infinity;
    if (host.attachments + storage.attachments.length <= limit) return false;
    const count = (all: readonly Pick<Tenant, "storage">[]): number => {
      const ids = all.flatMap((each) => each.storage.attachments.filter((other) => other.driver === driver));
      return new Set(ids.map(({ id }) => id ?? Symbol())).size;
    };
    const needed = count([...host.pods, { storage }]);
    return needed > limit && needed > count(host.pods);
  });
}

/** The most pods that a domain may have for this one to join them. */
function ceilingOf({ rule, tally, domains }: Neighbours["hardSpread"][number]): number {
  const size = domains.byValue.size;
  let fewest = size < rule.minDomains || tally.byValue.size < size ? 0 : Infinity;
  if (fewest > 0) for (const count of tally.byValue.values()) fewest = Math.min(fewest, count);
  return fewest + rule.maxSkew - (rule.countsItself ? 1 : 0);
}

/** kube-scheduler's default filters for one pod. It holds only until a pod or node comes or goes. */
export function filterFor(cluster: Cluster, tenant: Tenant, neighbours: Neighbours): Filter {
  const { standing, affinity, repulsion, hardSpread } = neighbours;
  const { storage, pinnedTo } = tenant;
  const { hostPorts, inlineDisks } = tenant.kind.spec;
  const spreads = hardSpread.map((spread) => ({ tally: spread.tally, ceiling: ceilingOf(spread) }));
  // The first of pods that want to be together may go anywhere.
  const least = neighbours.matchesOwnAffinity && affinity.every(({ byValue }) => byValue.size === 0) ? 0 : 1;
  const claimIsHeld = storage.exclusive.some((claim) => cluster.heldClaims.get(claim));
  const takesPort = ({ kind }: Tenant): boolean =>
    kind.spec.hostPorts.some((taken) => hostPorts.some((port) => collide(port, taken)));
  const takesDisk = ({ kind }: Tenant): boolean => kind.spec.inlineDisks.some((id) => inlineDisks.includes(id));

  return (host) => {
    if (host.closed) return "closed";
    const flags = standing(host);
    if (!(flags & SELECTED) || (pinnedTo !== undefined && pinnedTo !== host.node.name)) return "selector";
    if (!(flags & TOLERATED)) return "taint";
    for (const reach of storage.reaches) if (!isWithin(reach, host.node)) return "volume";
    if (lacksRoom(tenant, host)) return "resources";
    if (hostPorts.length > 0 && host.pods.some(takesPort)) return "port";
    if (storage.attachments.length > 0 && exceedsAttachments(tenant, host)) return "attachments";
    if (claimIsHeld || storage.unusable || (inlineDisks.length > 0 && host.pods.some(takesDisk))) return "claim";
    for (const { tally, ceiling } of spreads) if ((tally.at(host) ?? Infinity) > ceiling) return "spread";
    for (const tally of affinity) if ((tally.at(host) ?? -1) < least) return "affinity";
    for (const tally of repulsion) if (tally.at(host)) return "repulsion";
    return undefined;
  };
}
