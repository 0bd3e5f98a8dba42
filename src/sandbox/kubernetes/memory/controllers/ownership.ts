import { hexId } from "../../../cloud/ids.ts";
import { controllerOf, isFinished } from "../../objects.ts";
import { type KubeObject, PHASE_ANNOTATION, type Pod, type PodSpec, type PodTemplate } from "../../schemas.ts";
import { admitted } from "../admission.ts";
import type { Of, Store } from "../store.ts";

// What all controllers do with the things that they own.

type Owner = KubeObject & { readonly spec: { readonly template: PodTemplate } };

export const REVISION_LABEL = "controller-revision-hash";

export const revisionOf = ({ spec }: Owner): string => hexId(10, spec.template);

export const ownedBy = <Kind extends string>(store: Store, kind: Kind, owner: KubeObject): Of<Kind>[] =>
  store.all(kind).filter((item) => controllerOf(item)?.uid === owner.metadata.uid);

export const referenceTo = ({ apiVersion, kind, metadata }: KubeObject): KubeObject["metadata"]["ownerReferences"] => [
  { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? "", controller: true, blockOwnerDeletion: true },
];

/** A finished pod is replaced, unless the template says that its replacement would finish too. */
export const isSpent = (pod: Pod, { spec }: Owner): boolean =>
  isFinished(pod) && pod.status.phase !== spec.template.metadata.annotations?.[PHASE_ANNOTATION];

interface Particulars {
  readonly name?: string;
  readonly labels?: Record<string, string>;
  readonly spec?: Partial<PodSpec>;
}

export function addPod(store: Store, owner: Owner, { name, labels, spec }: Particulars = {}): void {
  const { template } = owner.spec;
  const metadata = {
    name: name ?? `${owner.metadata.name}-${store.suffix()}`,
    namespace: owner.metadata.namespace,
    labels: { ...template.metadata.labels, ...labels },
    annotations: template.metadata.annotations,
    ownerReferences: referenceTo(owner),
  };
  if (store.get("Pod", metadata.namespace, metadata.name)) return;
  store.put(
    admitted(store, { apiVersion: "v1", kind: "Pod", metadata, spec: { ...template.spec, ...spec }, status: {} }),
  );
}

export function report(store: Store, owner: KubeObject, status: object): void {
  store.put({ ...owner, status: { observedGeneration: owner.metadata.generation, ...status } });
}
