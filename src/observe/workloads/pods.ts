import type { Pod } from "../../model/pod.ts";
import { holds, namespaceOf } from "./fields.ts";
import { reader } from "./gathered.ts";
import { INDEX_FAILURES, MIRROR, podSchema } from "./pod-schema.ts";

export const pods = reader(podSchema, ({ metadata, spec, status }, into, { key }) => {
  const owner = into.controllerOf(metadata);
  const nodeAffinity = owner?.kind === "DaemonSet" && spec.affinity?.nodeAffinity;
  if (nodeAffinity) nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution = undefined;
  const template = into.templateOf({ metadata, spec });
  const pod: Pod = {
    namespace: namespaceOf(metadata),
    name: metadata.name,
    labels: template.labels,
    spec: template.spec,
    claims: template.claims,
    nodeName: template.nodeName,
    owner,
    phase: status?.phase || "Pending",
    ready: holds(status?.conditions, "Ready"),
    terminating: Boolean(metadata.deletionTimestamp),
    mirror: metadata.annotations?.[MIRROR] !== undefined,
    finalizers: into.shared.of(metadata.finalizers ?? []),
    startedAt: status?.startTime ? Date.parse(status.startTime) : undefined,
  };
  into.pods.set(key, pod);
  const failures = Number(metadata.annotations?.[INDEX_FAILURES]);
  if (failures > 0 && (pod.phase === "Running" || pod.phase === "Pending")) into.indexFailures.set(pod, failures);
});
