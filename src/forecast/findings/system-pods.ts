import type { Kind } from "../census/kinds.ts";
import { isEvictable } from "../changes/drain.ts";
import type { Host } from "../play/parts.ts";
import type { Play } from "../play/play.ts";
import { notes } from "./notes.ts";

const isSystem = ({ namespace, labels, spec }: Kind): boolean =>
  namespace === "kube-system" ||
  !!spec.priorityClassName?.startsWith("system-") ||
  labels["app.kubernetes.io/name"] === "daytwo" ||
  spec.images.some((image) => /(^|\/)daytwo$/.test(image));

/**
 * Notes CoreDNS, other system workloads and daytwo itself, where they run on these nodes and nowhere else. With new
 * security groups one pod is enough, as it may be Ready and yet cut off.
 */
export function noteSystemPods({ cluster, ledger }: Play, hosts: readonly Host[], regroups: boolean): void {
  const going = new Set<Host | undefined>(hosts);
  const here = hosts.flatMap(({ pods }) => pods.filter((tenant) => isEvictable(tenant) && isSystem(tenant.kind)));
  for (const [workload, origin] of new Map(here.map(({ kind, origin }) => [kind.workload, origin]))) {
    const elsewhere = cluster.tenantsOf(workload.kinds).some(({ host, ready }) => ready && !going.has(host));
    if (regroups) ledger.report(origin, notes.systemPodsRegrouped);
    else if (!elsewhere) ledger.report(origin, notes.systemPods);
  }
}
