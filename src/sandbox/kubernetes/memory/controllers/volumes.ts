import { keyOf, type Store } from "../store.ts";

/** Binds a claim and a volume if one names the other. Nothing is provisioned. */
export function bindVolumes(store: Store): void {
  for (const claim of store.all("PersistentVolumeClaim")) {
    const { namespace = "", name, uid } = claim.metadata;
    const { volumeName } = claim.spec;
    const volume = store.all("PersistentVolume").find(({ metadata, spec: { claimRef } }) => {
      const isNamed = metadata.name === volumeName;
      return claimRef ? keyOf(claimRef) === keyOf(claim.metadata) && (isNamed || !volumeName) : isNamed;
    });
    const status = { phase: volume ? "Bound" : "Pending" };
    store.put({ ...claim, spec: { ...claim.spec, volumeName: volume?.metadata.name ?? volumeName }, status });
    if (volume) store.put({ ...volume, spec: { ...volume.spec, claimRef: { namespace, name, uid } }, status });
  }
}
