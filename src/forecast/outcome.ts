import type { Expectation, Sighting } from "../model/gate.ts";
import type { Workloads } from "../model/workloads.ts";
import { isFinished, takeCensus } from "./census/census.ts";
import { readyPodsOf } from "./fates.ts";

/** How the workloads that a forecast spoke of are doing now. */
export function sightingsOf(expectations: readonly Expectation[], workloads: Workloads): Sighting[] {
  const census = takeCensus(workloads);
  const found = new Map(census.kinds.all.map(({ workload }) => [`${workload.type} ${workload.name}`, workload]));
  const owners = new Map(workloads.owners.map((owner) => [`${owner.kind} ${owner.namespace}/${owner.name}`, owner]));
  return expectations.map(({ kind, workload: name, after }) => {
    const [workload, owner] = [found.get(`${kind} ${name}`), owners.get(`${kind} ${name}`)];
    const ailing = (workload?.kinds.flatMap(census.residentsOf) ?? [])
      .map(({ pod }) => pod)
      .filter((pod) => !pod.ready && !pod.terminating && !isFinished(pod));
    const named = (placed: boolean): string[] =>
      ailing.filter(({ nodeName }) => !!nodeName === placed).map((pod) => `${pod.namespace}/${pod.name}`);
    const ready = workload ? readyPodsOf(workload, census) : 0;
    // What its owner no longer wants is not missing. A custom owner is not seen, so there only an ailing pod counts.
    const wanted = owner?.replicas ?? ready + ailing.length;
    return {
      kind,
      workload: name,
      expected: Math.min(after, wanted),
      ready,
      pending: named(false),
      unready: named(true),
    };
  });
}
