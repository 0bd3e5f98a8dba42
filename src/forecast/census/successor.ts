import { canonical } from "../../model/digest.ts";
import type { Pod, PodSpec, PodTemplate, PodTerm, Spread } from "../../model/pod.ts";
import type { Owner } from "../../model/workloads.ts";

export const REVISION = "controller-revision-hash";

export const ordinalOf = ({ name }: Pick<Pod, "name">): number => Number(name.slice(name.lastIndexOf("-") + 1));

const includes = (all: readonly unknown[], part: readonly unknown[]): boolean =>
  all === part || part.length === 0 || part.every((each) => all.map(canonical).includes(canonical(each)));

type Term = PodTerm | Spread;

/** The API server adds to a pod's selectors for `matchLabelKeys`. */
const hasTerms = (all: readonly Term[], part: readonly Term[]): boolean =>
  all === part ||
  part.every(({ selector = [], ...rest }) =>
    all.some(({ selector: wider = [], ...other }) => canonical(other) === canonical(rest) && includes(wider, selector)),
  );

/** Whether a pod asks at least what the template does. Admission may have added more, such as a sidecar. */
export function fulfils(pod: PodSpec, template: PodSpec, daemon: boolean): boolean {
  const [have, want] = [pod.nodeRules, template.nodeRules];
  return (
    Object.entries(template.requests).every(([name, amount]) => (pod.requests[name] ?? 0) >= amount) &&
    includes(have.nodeSelector, want.nodeSelector) &&
    (daemon || !want.required || (!!have.required && includes(want.required, have.required))) &&
    includes(pod.hostPorts, template.hostPorts) &&
    (["affinity", "antiAffinity", "spread"] as const).every((part) => hasTerms(pod[part], template[part]))
  );
}

/** An owner that keeps no revisions leaves its pods as they are when its template loses a toleration. */
function mayHaveLostToleration({ spec }: Pod, { kind, owner, template }: Owner): boolean {
  const own = spec.nodeRules.tolerations.filter(
    ({ key }) => !key.startsWith("node.kubernetes.io/") && !(key in spec.requests),
  );
  return !owner && kind.startsWith("Replica") && !includes(template?.spec.nodeRules.tolerations ?? [], own);
}

/** The revision at which a StatefulSet would bring a pod back. Other owners have only one. */
export function nextRevision(pod: Pod, owner: Owner | undefined): string | undefined {
  const set = owner?.statefulSet;
  if (!set) return undefined;
  return ordinalOf(pod) - set.firstOrdinal < set.partition ? pod.labels[REVISION] : set.updateRevision;
}

export const revisionOf = (pod: Pod, owner: Owner | undefined): string | undefined =>
  owner?.statefulSet && pod.labels[REVISION];

/**
 * What a pod's replacement looks like, or undefined if it looks the same. The pod itself is the better guide, since it
 * has been through admission, unless its owner's template has changed since.
 */
export function changedSuccessor(pod: Pod, owner: Owner | undefined): Pick<PodTemplate, "labels" | "spec"> | undefined {
  const template = owner?.template;
  if (!template) return undefined;
  const [revision, next] = [revisionOf(pod, owner), nextRevision(pod, owner)];
  const revised = !!revision && !!next && revision !== next;
  const heldBack = !revised && next !== owner.statefulSet?.updateRevision;
  const same = fulfils(pod.spec, template.spec, owner.kind === "DaemonSet") && !mayHaveLostToleration(pod, owner);
  if (heldBack || (!revised && same)) return undefined;
  return { labels: { ...pod.labels, ...template.labels, ...(revised && { [REVISION]: next }) }, spec: template.spec };
}
