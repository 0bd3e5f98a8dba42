import { type Kube, KubeError } from "../kube/client.ts";
import { DaytwoError } from "../model/errors.ts";
import { OLD_TAINT_KEY } from "../model/virtual-taint.ts";
import { toleratesNewTaint, type WrittenToleration } from "./taints.ts";

export { kubeFromKubeconfig } from "../kube/kubeconfig.ts";

/** An owner comes before what it makes. */
const KINDS = [
  { kind: "Deployment", apiVersion: "apps/v1" },
  { kind: "StatefulSet", apiVersion: "apps/v1" },
  { kind: "DaemonSet", apiVersion: "apps/v1" },
  { kind: "ReplicaSet", apiVersion: "apps/v1" },
  { kind: "ReplicationController", apiVersion: "v1" },
  { kind: "CronJob", apiVersion: "batch/v1" },
  { kind: "Job", apiVersion: "batch/v1" },
  { kind: "Pod", apiVersion: "v1" },
  { kind: "PodTemplate", apiVersion: "v1" },
];

/** Any of those kinds, or a template within one. */
interface Holder {
  readonly template?: Holder;
  readonly jobTemplate?: Holder;
  readonly spec?: Holder;
  readonly nodeName?: string;
  readonly tolerations?: readonly WrittenToleration[] | null;
}

interface Listed extends Holder {
  readonly metadata: {
    readonly namespace: string;
    readonly name: string;
    readonly ownerReferences?: readonly { apiVersion: string; kind: string; name: string; controller?: boolean }[];
  };
  readonly status?: { readonly phase?: string; readonly conditions?: readonly { type: string; status: string }[] };
}

export interface ClusterReport {
  readonly workloads: readonly {
    readonly namespace: string;
    readonly kind: string;
    readonly name: string;
    /** As `KIND/NAME`, where something that is not listed makes it. */
    readonly owner: string | null;
  }[];
  readonly unread: readonly { readonly resource: string; readonly reason: string }[];
}

function tolerationsOf({ tolerations, spec, template, jobTemplate }: Holder): readonly WrittenToleration[] {
  const inner = spec ?? template ?? jobTemplate;
  return inner ? tolerationsOf(inner) : (tolerations ?? []);
}

/** A pod or a Job that will never be scheduled again. */
const hasFinished = ({ status }: Listed): boolean =>
  /^(Succeeded|Failed)$/.test(status?.phase ?? "") ||
  !!status?.conditions?.some((condition) => /^(Complete|Failed)$/.test(condition.type) && condition.status === "True");

function isStranded(object: Listed): boolean {
  const tolerations = tolerationsOf(object);
  return (
    tolerations.some(({ key }) => key === OLD_TAINT_KEY) && !tolerations.some(toleratesNewTaint) && !hasFinished(object)
  );
}

/** A misspelt namespace would list nothing, and pass for one with nothing to do. */
async function requireNamespace(kube: Kube, namespace: string): Promise<void> {
  await kube.get(`/api/v1/namespaces/${namespace}`).catch((error: unknown) => {
    if (!(error instanceof KubeError) || (error.status !== 403 && error.status !== 404)) throw error;
    if (error.status === 404) throw new DaytwoError(`The cluster has no namespace ${namespace}. Check --namespace.`);
  });
}

/** The top-level workloads that tolerate the old taint and not the new one, and the pods that they leave stuck. */
export async function strandedWorkloads(kube: Kube, namespace?: string): Promise<ClusterReport> {
  if (namespace) await requireNamespace(kube, namespace);
  const scope = namespace ? `/namespaces/${namespace}` : "";
  const workloads: ClusterReport["workloads"][number][] = [];
  const unread: ClusterReport["unread"][number][] = [];
  const read = new Set<string>();
  /** What is listed, and what that has made. */
  const covered = new Set<string>();
  for (const { kind, apiVersion } of KINDS) {
    const resource = `${kind.toLowerCase()}s`;
    try {
      for await (const page of kube.pages<Listed>(
        `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${resource}`,
      )) {
        for (const { metadata, spec } of page.filter(isStranded)) {
          const owner = metadata.ownerReferences?.find(({ controller }) => controller);
          const isOwnerRead = owner && read.has(`${owner.apiVersion} ${owner.kind}`);
          const isCovered = isOwnerRead && covered.has(`${metadata.namespace} ${owner.kind} ${owner.name}`);
          if (isCovered || !isOwnerRead) covered.add(`${metadata.namespace} ${kind} ${metadata.name}`);
          // A migrated StatefulSet or ReplicaSet does not replace a pod that has never been scheduled.
          if (isCovered || (isOwnerRead && (kind !== "Pod" || spec?.nodeName))) continue;
          workloads.push({
            namespace: metadata.namespace,
            kind,
            name: metadata.name,
            owner: owner ? `${owner.kind}/${owner.name}` : null,
          });
        }
      }
      read.add(`${apiVersion} ${kind}`);
    } catch (error) {
      // Without an answer, or without credentials, every other kind would fail too.
      if (!(error instanceof KubeError) || !error.status || error.status === 401) throw error;
      unread.push({ resource, reason: error.message });
    }
  }
  return { workloads: workloads.sort((a, b) => a.namespace.localeCompare(b.namespace)), unread };
}
