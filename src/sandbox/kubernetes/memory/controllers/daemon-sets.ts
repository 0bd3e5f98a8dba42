import { isReady } from "../../objects.ts";
import type { DaemonSet, NodeSelector, Pod, Toleration } from "../../schemas.ts";
import { suits } from "../scheduler.ts";
import type { Store } from "../store.ts";
import { addPod, isSpent, ownedBy, REVISION_LABEL, report, revisionOf } from "./ownership.ts";

const tolerating = (effect: Toleration["effect"], ...keys: string[]): Toleration[] =>
  keys.map((key) => ({ key: `node.kubernetes.io/${key}`, operator: "Exists", effect }));

const DAEMON_TOLERATIONS = [
  ...tolerating("NoExecute", "not-ready", "unreachable"),
  ...tolerating("NoSchedule", "disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"),
];

const pinTo = (name: string): NodeSelector => ({
  nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] }],
});

const pinOf = ({ spec }: Pod): string | undefined =>
  spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms[0]?.matchFields?.[0]
    ?.values?.[0];

export function runDaemonSet(store: Store, set: DaemonSet): void {
  const { spec: written } = set.spec.template;
  const spec = { ...written, tolerations: [...(written.tolerations ?? []), ...DAEMON_TOLERATIONS] };
  const revision = revisionOf(set);
  for (const pod of ownedBy(store, "Pod", set)) {
    const node = store.get("Node", undefined, pinOf(pod) ?? "");
    // A NoSchedule taint keeps a daemon from starting, but does not stop one.
    const belongs = node && suits(spec, { ...node, spec: {} });
    if (!belongs || isSpent(pod, set) || pod.metadata.labels?.[REVISION_LABEL] !== revision) store.remove(pod);
  }
  const pods = ownedBy(store, "Pod", set);
  const served = new Set(pods.map(pinOf));
  const wanted = store.all("Node").filter((node) => suits(spec, node));
  for (const { metadata } of wanted.filter((node) => !served.has(node.metadata.name))) {
    const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: pinTo(metadata.name) };
    const affinity = { ...spec.affinity, nodeAffinity };
    addPod(store, set, { labels: { [REVISION_LABEL]: revision }, spec: { ...spec, affinity } });
  }
  const ready = pods.filter(isReady).length;
  report(store, set, {
    desiredNumberScheduled: wanted.length,
    currentNumberScheduled: pods.length,
    updatedNumberScheduled: pods.length,
    numberMisscheduled: 0,
    numberReady: ready,
    numberAvailable: ready,
  });
}
