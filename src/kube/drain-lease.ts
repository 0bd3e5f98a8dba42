import type { Kube } from "./client.ts";
import { holdLease, releaseLease } from "./lease.ts";

const NAME = "daytwo-drain";

export const holdDrainLease = (kube: Kube, holder: string, now: number): Promise<string | undefined> =>
  holdLease(kube, NAME, holder, now);

export const releaseDrainLease = (kube: Kube, holder: string): Promise<void> => releaseLease(kube, NAME, holder);
