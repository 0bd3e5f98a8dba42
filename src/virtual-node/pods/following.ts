import { KubeError } from "../../kube/client.ts";
import { keyOf, type Pod } from "../pod.ts";
import { keepDoing, type Runtime } from "../runtime.ts";

export interface Scope {
  readonly nodeName: string;
  /** Empty for all. */
  readonly namespace: string;
}

export interface Follower {
  /** A pod has come or changed, or the one of that key has gone. */
  onChange(key: string, pod: Pod | undefined): void;
  onListed(): void;
}

const BETWEEN_WATCHES_MS = 1000;
const EXPIRED = 410;

/** Tells of the node's pods until the program stops. Whatever a broken watch has missed, a new list makes up for. */
export function followPods(runtime: Runtime, { nodeName, namespace }: Scope, follower: Follower): Promise<void> {
  const { kube, signal } = runtime;
  const path = namespace ? `/api/v1/namespaces/${namespace}/pods` : "/api/v1/pods";
  const fieldSelector = `spec.nodeName=${nodeName}`;
  const present = new Set<string>();
  let version: string | undefined;

  function tell(key: string, pod?: Pod): void {
    if (pod) present.add(key);
    else present.delete(key);
    const metadata = pod && { ...pod.metadata, managedFields: undefined };
    follower.onChange(key, pod && metadata && { ...pod, apiVersion: "v1", kind: "Pod", metadata });
  }

  async function list(): Promise<string> {
    const search = new URLSearchParams({ fieldSelector });
    const { items, metadata } = await kube.get<{ items: Pod[]; metadata: { resourceVersion: string } }>(
      `${path}?${search}`,
    );
    const listed = new Map(items.map((pod) => [keyOf(pod.metadata), pod]));
    for (const key of new Set([...present, ...listed.keys()])) tell(key, listed.get(key));
    follower.onListed();
    return metadata.resourceVersion;
  }

  return keepDoing(runtime, "watch the node's pods", Math.min(BETWEEN_WATCHES_MS, runtime.resyncMs), async () => {
    let resourceVersion = version ?? (await list());
    version = undefined;
    const query = { fieldSelector, resourceVersion, allowWatchBookmarks: "true" };
    for await (const { type, object } of kube.watch<Pod>(path, query, signal)) {
      if (type === "ERROR" && object.code === EXPIRED) return;
      if (type === "ERROR") throw new KubeError(`Kubernetes ended the watch: ${object.message}`, "transient");
      if (type !== "BOOKMARK") tell(keyOf(object.metadata), type === "DELETED" ? undefined : object);
      resourceVersion = object.metadata.resourceVersion ?? resourceVersion;
    }
    version = resourceVersion;
  });
}
