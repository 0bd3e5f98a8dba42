import { READY_ANNOTATION } from "../../src/sandbox/kubernetes/schemas.ts";

const PODS = "/api/v1/namespaces/shop/pods";
const DRAIN_LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/daytwo-drain";
const BUDGET = "/apis/policy/v1/namespaces/shop/poddisruptionbudgets/api";
/** Within the patience of the quickest roll. */
const QUICK_MS = 2000;

/**
 * The workload's side of a sandbox cluster: pods that are slow to start, and a budget that may be shut. `onChange`
 * hears of every change that anyone, the sandbox included, is about to make in Kubernetes.
 */
export function hostPods({ timeline }, { kubernetes }, startMs, onChange) {
  const { send } = kubernetes;
  let delayMs = startMs;
  const get = (path) => send({ method: "GET", path }).body;
  const start = () => {
    for (const { metadata } of get(PODS).items.filter((pod) => pod.metadata.annotations?.[READY_ANNOTATION])) {
      const body = { metadata: { annotations: { [READY_ANNOTATION]: null } } };
      send({ method: "PATCH", path: `${PODS}/${metadata.name}`, body });
    }
  };
  start();
  kubernetes.send = (request) => {
    if (request.method !== "GET") onChange(request);
    const reply = send(request);
    const mayHaveMoved = request.method === "DELETE" || request.path.endsWith("/eviction");
    if (delayMs > 0 && mayHaveMoved && reply.status < 300) timeline.after(delayMs, start);
    return reply;
  };
  return {
    get,
    on: (node) => get(`${PODS}?fieldSelector=spec.nodeName%3D${node}`).items,
    /** The taskset that the Lease for draining names. */
    drainer: () => get(DRAIN_LEASE).spec?.holderIdentity,
    hurry() {
      delayMs = Math.min(delayMs, QUICK_MS);
    },
    allow: (maxUnavailable) => send({ method: "PATCH", path: BUDGET, body: { spec: { maxUnavailable } } }),
  };
}
