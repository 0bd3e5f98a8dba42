import { FATES, type PodFate } from "../model/forecast.ts";
import type { Expectation } from "../model/gate.ts";
import { type Census, isFinished, type Resident } from "./census/census.ts";
import { isDaemon, type Workload } from "./census/kinds.ts";
import { isSurplus } from "./play/controllers.ts";
import type { Ledger } from "./play/ledger.ts";

function whyItStays(resident: Resident): string {
  const { pod, kind } = resident;
  if (isDaemon(kind)) return "a DaemonSet's pod goes with its node";
  if (pod.mirror) return "a static pod goes with its node";
  if (isFinished(pod)) return "it has finished";
  return pod.terminating || isSurplus(resident) ? "it is going anyway" : "the drain is blocked before it gets there";
}

/** The fate of each pod that one play touches, the worst first. */
export function fatesIn(ledger: Ledger, onDrained: readonly Resident[]): PodFate[] {
  return [...new Set([...onDrained, ...ledger.fates.keys()])]
    .filter(({ node }) => node !== undefined)
    .map((resident): PodFate => {
      const { namespace, name, nodeName = "" } = resident.pod;
      const { fate, reason } = ledger.fates.get(resident) ?? { fate: "stays", reason: whyItStays(resident) };
      return { namespace, name, fate, reason, node: nodeName, workload: resident.kind.workload.name };
    })
    .sort((a, b) => FATES.indexOf(a.fate) - FATES.indexOf(b.fate));
}

/** Those whose number of Ready pods is meant to hold steady. */
const isSteady = (type: string): boolean => !["Pod", "Job", "DaemonSet"].includes(type);

export function readyPodsOf({ kinds }: Workload, { residentsOf }: Census): number {
  return kinds.flatMap(residentsOf).filter((each) => each.pod.ready && !each.pod.terminating && !isSurplus(each))
    .length;
}

export function expectationsOf(ledgers: readonly Ledger[], census: Census): Expectation[] {
  const least = new Map<Workload, number>();
  for (const [workload, ready] of ledgers.flatMap(({ leastReady }) => [...leastReady])) {
    if (isSteady(workload.type)) least.set(workload, Math.min(ready, least.get(workload) ?? ready));
  }
  return [...least].map(([workload, ready]) => {
    const before = readyPodsOf(workload, census);
    return { kind: workload.type, workload: workload.name, before, after: Math.min(before, ready) };
  });
}
