import type { Manifest } from "../../model/blueprint/definition.ts";
import { typeOf } from "../../model/blueprint/inventory.ts";
import type { Placement } from "../../model/blueprint/placement.ts";
import type { TextMap } from "../../model/desired.ts";
import { canonical } from "../../model/digest.ts";

interface Scheduling {
  readonly nodeSelector?: TextMap | null;
  readonly tolerations?: readonly object[] | null;
}

const TEMPLATE = ["spec", "template", "spec"];
const POD_SPECS: Readonly<Record<string, readonly string[]>> = {
  "/Pod": ["spec"],
  "/ReplicationController": TEMPLATE,
  "apps/DaemonSet": TEMPLATE,
  "apps/Deployment": TEMPLATE,
  "apps/ReplicaSet": TEMPLATE,
  "apps/StatefulSet": TEMPLATE,
  "batch/Job": TEMPLATE,
  "batch/CronJob": ["spec", "jobTemplate", ...TEMPLATE],
};

/** Kubernetes lets next to nothing about their pods be changed. */
export const runsOnce = (manifest: Manifest): boolean => ["batch/Job", "/Pod"].includes(typeOf(manifest));

const podSpecOf = (manifest: Manifest): Scheduling | undefined =>
  POD_SPECS[typeOf(manifest)]?.reduce<Record<string, unknown> | undefined>(
    (holder, key) => holder?.[key] as Record<string, unknown> | undefined,
    manifest,
  ) ?? undefined;

function scheduled(manifest: Manifest, change: (own: Scheduling) => Scheduling): Manifest {
  if (!podSpecOf(manifest)) return manifest;
  const copy: Manifest = JSON.parse(JSON.stringify(manifest));
  const spec = podSpecOf(copy) ?? {};
  Object.assign(spec, change(spec));
  return copy;
}

/** The placement's selector wins over the workload's own for the same key, and its tolerations are added. */
export function placed(manifest: Manifest, placement: Placement): Manifest {
  const override = manifest.kind === "DaemonSet" ? placement.daemonSetOverride : undefined;
  const selector = override && !override.nodeSelectionEnabled ? {} : placement.nodeSelector;
  const added = [...placement.tolerations, ...(override?.tolerations ?? [])];
  const selects = Object.keys(selector).length > 0;
  if (!selects && added.length === 0) return manifest;
  return scheduled(manifest, ({ nodeSelector, tolerations }) => {
    const all = [...(Array.isArray(tolerations) ? tolerations : []), ...added];
    return {
      ...(selects && { nodeSelector: { ...nodeSelector, ...selector } }),
      ...(added.length > 0 && { tolerations: [...new Map(all.map((each) => [canonical(each), each])).values()] }),
    };
  });
}

/** For a Job or Pod that is not to run again only because the placement has changed. */
export function placedAsItIs(manifest: Manifest, present: Manifest): Manifest {
  const { nodeSelector, tolerations } = podSpecOf(present) ?? {};
  return scheduled(manifest, () => ({ nodeSelector, tolerations }));
}
