import { groupBy } from "../../model/maps.ts";
import type { Census, Resident } from "../census/census.ts";
import { isFinished } from "../census/census.ts";
import { HOSTNAME } from "../labels.ts";
import { type Incident, Ledger } from "../play/ledger.ts";
import { doubtsAbout } from "./doubts.ts";
import { notes } from "./notes.ts";

const EKS_PATIENCE_SECONDS = 15 * 60;

const sharedVolume = (claim: string): Incident => ({
  code: "volume-shared",
  severity: "risk",
  objects: [claim],
  text: `it shares the EBS volume of ${claim} with another pod, and one of them will not start if they land on different nodes`,
  fix: "Give them a required pod affinity to each other, or a volume each.",
});

/** What holds for the pods that a change touches, whatever the order. `isEks` says whether EKS may be what drains a pod's node. */
export function survey(
  census: Census,
  onDrained: readonly Resident[],
  displaced: ReadonlySet<Resident>,
  isEks: (resident: Resident) => boolean,
): Ledger {
  const ledger = new Ledger();
  for (const resident of new Set([...onDrained, ...displaced])) {
    if (!isFinished(resident.pod)) for (const doubt of doubtsAbout(resident, census)) ledger.report(resident, doubt);
  }
  const moving = new Set([...displaced].flatMap(({ storage }) => storage.singleNode));
  const uses = census.residents.flatMap((resident) =>
    resident.storage.singleNode
      .filter((claim) => moving.has(claim) && resident.pod.ready)
      .map((claim) => ({ claim, resident })),
  );
  for (const [claim, users] of groupBy(uses, (use) => use.claim)) {
    const sharers = users.map(({ resident }) => resident);
    // Pods that run on two nodes already show that the volume allows it.
    const together = sharers.length > 1 && new Set(sharers.map(({ node }) => node)).size === 1;
    const bound = sharers.filter(({ kind }) => kind.spec.affinity.some(({ topologyKey }) => topologyKey === HOSTNAME));
    if (together && sharers.length - bound.length > 1) {
      for (const sharer of sharers) ledger.report(sharer, sharedVolume(claim));
    }
  }
  for (const resident of displaced) {
    const { hasLocalData, graceSeconds } = resident.kind.spec;
    if (hasLocalData) ledger.report(resident, notes.localData);
    if (graceSeconds > EKS_PATIENCE_SECONDS && isEks(resident)) ledger.report(resident, notes.slowShutdown);
  }
  return ledger;
}
