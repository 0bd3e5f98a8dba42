import { digest } from "../../model/digest.ts";
import { objectName, type Pod, type PodName } from "../pod.ts";
import type { Deployment } from "./hub.ts";

// A deployment's labels say which pod of which cluster it was made for. They are all that a restart has to go on.

const FORMAT = "1";
const MAX_ID_PREFIX = 100;

export interface Owner extends PodName {
  readonly uid: string;
}

/** One that daytwo made for this cluster. */
export interface Owned extends Deployment {
  readonly owner: Owner;
}

/** The hub documents no rule for labels, so they keep to what an id may hold. No name in Kubernetes has a `_`. */
const plain = (text: string): string => text.replace(/[^\w-]/g, "_");

export const ownerOf = ({ metadata: { namespace, name, uid = "none" } }: Pod): Owner => ({
  namespace,
  name,
  uid: plain(uid),
});

/** Content cannot be changed, so new content has a new id. The same content has the same id in any process. */
export const idOf = ({ namespace, name, uid }: Owner, content: object): string =>
  `${plain(`${namespace}-${name}`).slice(0, MAX_ID_PREFIX)}-${digest([namespace, name, uid, content]).slice(0, 16)}`;

export function labelsOf(cluster: string, id: string, pod: Pod): Record<string, string> {
  const { namespace, name, uid } = ownerOf(pod);
  return {
    ...Object.fromEntries(Object.entries(pod.metadata.labels ?? {}).map((label) => label.map(plain))),
    "daytwo-format": FORMAT,
    "daytwo-cluster": cluster,
    "daytwo-namespace": namespace,
    "daytwo-pod": plain(name),
    "daytwo-uid": uid,
    // A clone made in the portal has the same labels, and another id.
    "daytwo-id": id,
  };
}

export function ownedBy(cluster: string, deployment: Deployment): Owned | undefined {
  const { id, labels } = deployment;
  const isOurs =
    labels["daytwo-format"] === FORMAT && labels["daytwo-cluster"] === cluster && labels["daytwo-id"] === id;
  const namespace = objectName.safeParse(labels["daytwo-namespace"]).data;
  const name = objectName.safeParse(labels["daytwo-pod"]?.replaceAll("_", ".")).data;
  const uid = labels["daytwo-uid"];
  if (!isOurs || !/^[\w-]+$/.test(id) || !namespace || !name || !uid) return undefined;
  return { ...deployment, owner: { namespace, name, uid } };
}
