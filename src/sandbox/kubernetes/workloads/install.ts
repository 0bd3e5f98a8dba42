import { messageOf } from "../../../model/errors.ts";
import { type ApiReply, bodyOf, succeeded } from "../api.ts";
import { apiPath } from "../kinds.ts";
import { merged, withoutNulls } from "../merge-patch.ts";
import { type KubeObject, objectSchema } from "../schemas.ts";
import { pause, type Work } from "../work.ts";

/** Kubernetes would not take one of the workloads. */
export class WorkloadRefused extends Error {
  readonly workload: object;

  constructor(workload: object, message: string) {
    super(message);
    this.workload = workload;
  }
}

interface Resource {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

/** Other kinds come second, since pods depend on them. Webhooks wait for the pods, since no backend will answer. */
const STAGES = [
  ["Namespace", "CustomResourceDefinition"],
  [],
  ["Pod", "Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job"],
  ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
];
const POLL_MS = 50;
const POLLS = 200;

const kindOf = (workload: object): string => ("kind" in workload ? String(workload.kind) : "");

function stageOf(workload: object): number {
  const stage = STAGES.findIndex((kinds) => kinds.includes(kindOf(workload)));
  return stage < 0 ? 1 : stage;
}

/** Creates the workloads, and their namespaces. `settle` waits until the cluster has acted on them. */
export function* installWorkloads(workloads: readonly object[], settle: () => Work): Work {
  const namespaces = new Set<string>();
  const defined = workloads.some((workload) => kindOf(workload) === "CustomResourceDefinition");
  for (const stage of STAGES.keys()) {
    if (stage === STAGES.length - 1) yield* settle();
    for (const workload of workloads.filter((each) => stageOf(each) === stage)) {
      const { data: item, error } = objectSchema.safeParse(withoutNulls(workload));
      if (!item) throw new WorkloadRefused(workload, `${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`);
      try {
        yield* install(item, yield* resourceOf(item, defined), namespaces);
      } catch (refusal) {
        throw new WorkloadRefused(workload, `${item.kind} ${item.metadata.name} is refused: ${messageOf(refusal)}`);
      }
    }
  }
}

/** A kind that was only just defined takes a moment to be served. */
function* resourceOf({ apiVersion, kind }: KubeObject, mayBeNew: boolean): Work<Resource> {
  for (let poll = 0; poll < (mayBeNew ? POLLS : 1); poll++) {
    if (poll > 0) yield* pause(POLL_MS);
    const reply = yield { method: "GET", path: apiPath(apiVersion) };
    const served = succeeded(reply) ? bodyOf<{ resources?: Resource[] }>(reply).resources : [];
    const resource = served?.find((each) => each.kind === kind && !each.name.includes("/"));
    if (resource) return resource;
  }
  throw new Error(
    `${apiVersion} has no kind ${kind} here. Check both. A custom kind needs its definition, and --kubernetes real.`,
  );
}

function* install(item: KubeObject, resource: Resource, namespaces: Set<string>): Work {
  const { name, namespace = "default" } = item.metadata;
  if (resource.namespaced && !namespaces.has(namespace)) yield* openNamespace(namespace);
  if (resource.namespaced) namespaces.add(namespace);
  const path = `${apiPath(item.apiVersion)}${resource.namespaced ? `/namespaces/${namespace}` : ""}/${resource.name}`;
  // An object that was exported from a cluster still has that cluster's identity.
  const body = merged(item, { metadata: { uid: null, resourceVersion: null } });
  const reply = yield { method: "POST", path: `${path}?fieldValidation=Strict`, body };
  const isBuiltIn =
    item.kind === "Namespace" || ["ServiceAccount/default", "ConfigMap/aws-auth"].includes(`${item.kind}/${name}`);
  bodyOf(reply.status === 409 && isBuiltIn ? yield { method: "PATCH", path: `${path}/${name}`, body } : reply);
}

/** A namespace takes no pod until it has its service account. */
function* openNamespace(name: string): Work {
  const created: ApiReply = yield { method: "POST", path: "/api/v1/namespaces", body: { metadata: { name } } };
  if (created.status !== 409) bodyOf(created);
  const account = { method: "GET", path: `/api/v1/namespaces/${name}/serviceaccounts/default` };
  for (let poll = 0; poll < POLLS && !succeeded(yield account); poll++) yield* pause(POLL_MS);
}
