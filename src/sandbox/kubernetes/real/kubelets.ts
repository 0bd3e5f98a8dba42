import type { Access } from "../access.ts";
import { type ApiRequest, STRATEGIC_PATCH } from "../api.ts";
import { hasOwnKubelet, isFinished, podPath } from "../objects.ts";
import type { Node, Pod } from "../schemas.ts";
import { nextStatus, statusIn } from "../steering.ts";
import { ApiClient } from "./client.ts";

/** A node whose Lease is not renewed is declared unreachable after about 50 seconds. */
const HEARTBEAT_MS = 10_000;

export interface Kubelets {
  close(): void;
}

/** Plays the kubelet of every Node that has none of its own. Whoever creates a Node gives it its status. */
export async function startKubelets(access: Access): Promise<Kubelets> {
  const client = new ApiClient(access);
  const nodes = new Map<string, Node>();
  const pods = new Map<string, Pod>();
  const presence = new Map<string, "present" | "deleted">();
  // A request that is lost, or that loses a race, is made again at the next event or heartbeat.
  const send = (request: ApiRequest): Promise<unknown> => client.send(request).catch(() => undefined);

  async function tend(pod: Pod): Promise<void> {
    const { nodeName = "" } = pod.spec;
    if (!presence.has(nodeName)) return;
    if (presence.get(nodeName) === "deleted") {
      // A new Node may have taken the name, and its event be yet to come.
      const reply = await client.send({ method: "GET", path: `/api/v1/nodes/${nodeName}` }).catch(() => undefined);
      if (reply?.status === 404) await remove(pod);
    } else if (pod.metadata.deletionTimestamp) await remove(pod);
    else {
      const status = nextStatus(pod, new Date());
      if (status) await send(report(pod, status));
    }
  }

  async function remove(pod: Pod): Promise<void> {
    const { uid, finalizers, deletionGracePeriodSeconds } = pod.metadata;
    if (deletionGracePeriodSeconds !== 0) {
      await send({ method: "DELETE", path: podPath(pod), body: { gracePeriodSeconds: 0, preconditions: { uid } } });
    } else if (finalizers?.length && !isFinished(pod)) {
      // A Job may hold on to its pod until it is seen to have stopped.
      await send(report(pod, statusIn("Failed", false, pod, new Date())));
    }
  }

  function onNode(node: Node, deleted: boolean): void {
    const { name } = node.metadata;
    if (hasOwnKubelet(node)) return void presence.delete(name);
    const state = deleted ? "deleted" : "present";
    if (presence.get(name) === state) return;
    presence.set(name, state);
    if (!deleted) void send(renewal(node));
    for (const pod of pods.values()) if (pod.spec.nodeName === name) void tend(pod);
  }

  try {
    await client.follow("/api/v1/nodes", nodes, onNode);
    await client.follow("/api/v1/pods", pods, (pod, deleted) => void (deleted || tend(pod)));
  } catch (error) {
    client.close();
    throw error;
  }
  const heartbeat = setInterval(() => {
    for (const node of nodes.values()) if (!hasOwnKubelet(node)) void send(renewal(node));
    for (const pod of pods.values()) void tend(pod);
  }, HEARTBEAT_MS);

  return {
    close() {
      clearInterval(heartbeat);
      client.close();
    },
  };
}

/** The version keeps a late report from undoing a newer one, or from reaching a new pod of the same name. */
const report = (pod: Pod, status: Pod["status"]): ApiRequest => ({
  method: "PATCH",
  path: `${podPath(pod)}/status`,
  contentType: STRATEGIC_PATCH,
  body: { metadata: { resourceVersion: pod.metadata.resourceVersion }, status },
});

const renewal = ({ metadata: { name, uid } }: Node): ApiRequest => ({
  method: "PATCH",
  path: `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${name}?fieldManager=kubelet&force=true`,
  contentType: "application/apply-patch+yaml",
  body: {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { name, ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid }] },
    spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime: new Date().toISOString().replace("Z", "000Z") },
  },
});
