import { controllerOf, isFinished } from "../objects.ts";
import { type Container, type Node, type Pod, type PodSpec, QUANTITY } from "../schemas.ts";
import { admitsNode, selects, tolerates } from "./selectors.ts";
import type { Store } from "./store.ts";

type Amounts = Map<string, number>;

interface Host {
  readonly node: Node;
  readonly free: Amounts;
  /** The controller of each pod on it. */
  readonly owners: (string | undefined)[];
}

/** In thousandths, so that sums are exact. */
function thousandths(quantity: string): number {
  const [, number, unit = ""] = QUANTITY.exec(quantity) ?? [];
  const binary = 1024 ** (1 + "KMGTPE".indexOf(unit.charAt(0)));
  const scale = unit.endsWith("i") ? binary : 1000 ** ("num kMGTPE".indexOf(unit || " ") - 3);
  return Math.round(Number(number) * scale * 1000);
}

const amountsOf = (quantities: Record<string, string> = {}): Amounts =>
  new Map(Object.entries(quantities).map(([name, quantity]) => [name, thousandths(quantity)]));

/** Containers and sidecars run together. Other init containers run alone, before them. */
function requestsOf({ containers, initContainers = [] }: PodSpec): Amounts {
  const total = amountsOf({ pods: "1" });
  const count = (some: readonly Container[], combine: (a: number, b: number) => number): void => {
    for (const [name, amount] of some.flatMap(({ resources }) => [...amountsOf(resources?.requests)])) {
      total.set(name, combine(total.get(name) ?? 0, amount));
    }
  };
  count([...containers, ...initContainers.filter(({ restartPolicy }) => restartPolicy === "Always")], (a, b) => a + b);
  count(initContainers, Math.max);
  return total;
}

/** Whether selectors and taints let a pod onto a node. A cordon is a taint by now. */
export const suits = (spec: PodSpec, node: Node): boolean =>
  selects({ matchLabels: spec.nodeSelector }, node.metadata.labels) &&
  admitsNode(spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution, node) &&
  (node.spec.taints ?? []).every((taint) => taint.effect === "PreferNoSchedule" || tolerates(spec.tolerations, taint));

function reachesVolumes(store: Store, { metadata, spec }: Pod, node: Node): boolean {
  return (spec.volumes ?? []).every(({ persistentVolumeClaim: source }) => {
    const name = source && store.get("PersistentVolumeClaim", metadata.namespace, source.claimName)?.spec.volumeName;
    return !name || admitsNode(store.get("PersistentVolume", undefined, name)?.spec.nodeAffinity?.required, node);
  });
}

function occupy(host: Host | undefined, pod: Pod): void {
  if (!host) return;
  for (const [name, amount] of requestsOf(pod.spec)) host.free.set(name, (host.free.get(name) ?? 0) - amount);
  host.owners.push(controllerOf(pod)?.uid);
}

/** Binds each waiting pod to the node with the fewest of its siblings, and then with the fewest pods. */
export function schedule(store: Store): void {
  const pods = store.all("Pod").filter((pod) => !isFinished(pod));
  const waiting = pods.filter(({ spec }) => !spec.nodeName);
  if (waiting.length === 0) return;
  const hosts = new Map<string | undefined, Host>(
    store
      .all("Node")
      .map((node) => [node.metadata.name, { node, free: amountsOf(node.status.allocatable), owners: [] }]),
  );
  for (const pod of pods) occupy(hosts.get(pod.spec.nodeName), pod);

  for (const pod of waiting.sort((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0))) {
    const requests = [...requestsOf(pod.spec)].filter(([, amount]) => amount > 0);
    const siblings = ({ owners }: Host): number => owners.filter((uid) => uid === controllerOf(pod)?.uid).length;
    const [host] = [...hosts.values()]
      .filter(({ node }) => suits(pod.spec, node) && reachesVolumes(store, pod, node))
      .filter(({ free }) => requests.every(([name, amount]) => amount <= (free.get(name) ?? 0)))
      .sort((a, b) => siblings(a) - siblings(b) || a.owners.length - b.owners.length);
    occupy(host, pod);
    if (host) store.put({ ...pod, spec: { ...pod.spec, nodeName: host.node.metadata.name } });
    else {
      const message = `0/${hosts.size} nodes are available.`;
      const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message }];
      store.put({ ...pod, status: { phase: "Pending", conditions } });
    }
  }
}
