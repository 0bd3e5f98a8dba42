import type { PodSpec } from "../../model/pod.ts";
import type { Container, RawPodSpec } from "./pod-schema.ts";
import { type Amounts, amountsOf, type ResourceList, resourcesOf } from "./quantity.ts";

const SCORED_AT_LEAST = { cpu: "100m", memory: "200Mi" };

export const isSidecar = (container: Container): boolean => container.restartPolicy === "Always";
const mayBePodLevel = (name: string): boolean => name === "cpu" || name === "memory" || name.startsWith("hugepages-");

function add(into: Amounts, from: Amounts): Amounts {
  for (const [name, amount] of from) into.set(name, (into.get(name) ?? 0n) + amount);
  return into;
}

function raise(into: Amounts, from: Amounts): Amounts {
  for (const [name, amount] of from) if (amount >= (into.get(name) ?? 0n)) into.set(name, amount);
  return into;
}

/** The most that the containers need at any one time. Each init container runs beside the sidecars before it. */
function containerTotal(spec: RawPodSpec, whereMissing: ResourceList): Amounts {
  // The API server lets a limit stand in for a missing request, but in pods only, not in their templates.
  const of = ({ resources }: Container) => amountsOf(whereMissing, resources?.limits, resources?.requests);
  const running: Amounts = new Map();
  const peak: Amounts = new Map();
  for (const container of spec.initContainers ?? []) {
    if (isSidecar(container)) add(running, of(container));
    else raise(peak, add(of(container), running));
  }
  for (const container of spec.containers) add(running, of(container));
  return raise(running, peak);
}

/** Once a pod has limits of its own, a missing request is its containers' total or, failing that, the limit. */
function podLevelRequests({ resources }: RawPodSpec, containers: Amounts): Amounts {
  if (!resources) return new Map();
  const limits = amountsOf(resources.limits);
  // Huge pages cannot be overcommitted, so their request is always the limit.
  const totals = [...containers].filter(([name]) => !(name.startsWith("hugepages-") && limits.has(name)));
  const defaults = limits.size > 0 ? [...limits, ...totals] : [];
  return new Map([...defaults, ...amountsOf(resources.requests)].filter(([name]) => mayBePodLevel(name)));
}

export function requestsOf(spec: RawPodSpec): Pick<PodSpec, "requests" | "scoredRequests"> {
  const containers = containerTotal(spec, {});
  const podLevel = podLevelRequests(spec, containers);
  const total = (amounts: Amounts) => {
    for (const [name, amount] of podLevel) amounts.set(name, amount);
    return resourcesOf(add(amounts, amountsOf(spec.overhead)));
  };
  const requests = total(containers);
  const floors = Object.entries(SCORED_AT_LEAST).filter(([name]) => podLevel.size === 0 || !(name in requests));
  const { cpu = 0, memory = 0 } = total(containerTotal(spec, Object.fromEntries(floors)));
  return { requests, scoredRequests: { cpu, memory } };
}
