import type { KubeObject, Node, Pod } from "./schemas.ts";

export interface List<Item> {
  readonly metadata: { readonly resourceVersion: string };
  readonly items: Item[];
}

export const controllerOf = ({ metadata }: KubeObject): { kind: string; name: string; uid: string } | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller);

export const isReady = ({ status }: Pod | Node): boolean =>
  status.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True") ?? false;

export const isFinished = ({ status }: Pod): boolean => status.phase === "Succeeded" || status.phase === "Failed";

/** A real virtual kubelet registers such a Node. With only the label, it is one that the sandbox is to play. */
export const hasOwnKubelet = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.type === "virtual-kubelet" && metadata.annotations?.["daytwo.io/virtual-kubelet"] !== undefined;

export const podPath = ({ metadata }: Pod): string => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;

/** Kubernetes keeps most times to the second. */
export const timestamp = (time: Date): string => time.toISOString().replace(/\.\d+Z$/, "Z");

export const isMirror = ({ metadata }: Pod): boolean =>
  metadata.annotations?.["kubernetes.io/config.mirror"] !== undefined;
