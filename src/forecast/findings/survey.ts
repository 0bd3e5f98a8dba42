import { groupBy } from "../../model/maps.ts";
import type { Census, Resident } from "../census/census.ts";
import { isFinished } from "../census/census.ts";
import { Ledger } from "../play/ledger.ts";
import { doubtsAbout } from "./doubts.ts";
import { notes } from "./notes.ts";

const EKS_PATIENCE_SECONDS = 15 * 60;

/** What holds for the pods that a change touches, whatever the order. */
export function survey(census: Census, onDrained: readonly Resident[], displaced: ReadonlySet<Resident>): Ledger {
  const ledger = new Ledger();
  for (const resident of new Set([...onDrained, ...displaced])) {
    if (!isFinished(resident.pod)) for (const doubt of doubtsAbout(resident, census)) ledger.report(resident, doubt);
  }
  const sharers = groupBy(
    [...displaced].flatMap((resident) => resident.storage.singleNode.map((claim) => ({ claim, resident }))),
    ({ claim }) => claim,
  );
  for (const users of sharers.values()) {
    if (users.length > 1) for (const { resident } of users) ledger.report(resident, notes.sharedVolume);
  }
  for (const resident of displaced) {
    const { hasLocalData, graceSeconds } = resident.kind.spec;
    if (hasLocalData) ledger.report(resident, notes.localData);
    if (graceSeconds > EKS_PATIENCE_SECONDS) ledger.report(resident, notes.slowShutdown);
  }
  return ledger;
}
