import { canonical } from "../../model/digest.ts";
import type { Pod, PodSpec, PodTemplate } from "../../model/pod.ts";
import type { Owner } from "../../model/workloads.ts";

export const REVISION = "controller-revision-hash";

export const ordinalOf = ({ name }: Pick<Pod, "name">): number => Number(name.slice(name.lastIndexOf("-") + 1));

const includes = (all: readonly unknown[], part: readonly unknown[]): boolean =>
  all === part || part.length === 0 || part.every((each) => all.map(canonical).includes(canonical(each)));

/** Whether a pod asks at least what the template does. Admission may have added more, such as a sidecar. */
export function fulfils(pod: PodSpec, template: PodSpec, daemon: boolean): boolean {
  const [have, want] = [pod.nodeRules, template.nodeRules];
  return (
    Object.entries(template.requests).every(([name, amount]) => (pod.requests[name] ?? 0) >= amount) &&
    includes(have.nodeSelector, want.nodeSelector) &&
    (daemon || !want.required || (!!have.required && includes(want.required, have.required))) &&
    includes(pod.hostPorts, template.hostPorts) &&
    // The API server rewrites these for `matchLabelKeys`, so they are only counted.
    (["affinity", "antiAffinity", "spread"] as const).every((part) => pod[part].length >= template[part].length)
  );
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
  if (heldBack || (!revised && fulfils(pod.spec, template.spec, owner.kind === "DaemonSet"))) return undefined;
  return { labels: { ...pod.labels, ...template.labels, ...(revised && { [REVISION]: next }) }, spec: template.spec };
}
