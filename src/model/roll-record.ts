import { z } from "zod";
import type { InstancesDistribution, TextMap } from "./desired.ts";
import { ROLL_TAG } from "./ownership.ts";

// While daytwo replaces a self-managed group's nodes, a tag on the Auto Scaling group holds what has to be put back.
// Any machine can carry on from it. A tag's value has at most 256 characters.

/** The On-Demand base, and the On-Demand percentage above it. */
export const mixSchema = z.tuple([z.number(), z.number()]);
export type Mix = z.infer<typeof mixSchema>;

export const mixIn = (distribution: InstancesDistribution = {}): Mix => [
  distribution.onDemandBaseCapacity ?? 0,
  distribution.onDemandPercentageAboveBaseCapacity ?? 100,
];

const rollRecordSchema = z.object({
  v: z.literal(1),
  /** The taskset that last worked on it. */
  by: z.string(),
  /** Instances that were launched after this time, in milliseconds, are the roll's own. */
  since: z.number(),
  size: z.number(),
  max: z.number(),
  /** The size with the surge. Whatever the group has beyond it, somebody else has added. */
  peak: z.number(),
  /** How many instances each zone is to have, by `zoneKey`. */
  zones: z.record(z.string(), z.number()),
  /** Of the launch template. */
  version: z.string(),
  /** The processes that the roll has suspended. */
  resume: z.array(z.string()),
  /** Until this time, a call that suspends or resumes them may still reach AWS. */
  late: z.number().optional(),
  /** Set if the roll steers the purchase options meanwhile. */
  mix: mixSchema.optional(),
});
export type RollRecord = z.infer<typeof rollRecordSchema>;

/** `a` for `us-west-2a`. */
export const zoneKey = (zone: string): string => zone.replace(/^[a-z-]+\d+/, "");

/** The record as it holds for a group that has this size now. Undefined if there is none that can be read. */
export function rollRecordIn(tags: TextMap, desired: number): RollRecord | undefined {
  try {
    return atSize(rollRecordSchema.parse(JSON.parse(tags[ROLL_TAG] ?? "")), desired);
  } catch {
    return undefined;
  }
}

/** Takes in what an autoscaler has done since the record was written. */
export function atSize(record: RollRecord, desired: number): RollRecord {
  const grown = Math.min(record.max, record.size + Math.max(0, desired - record.peak));
  return { ...record, size: Math.min(grown, desired), peak: desired };
}

/** Auto Scaling rounds in favour of On-Demand. */
export const onDemandOf = ([base, percentage]: Mix, size: number): number =>
  Math.min(size, base + Math.ceil((Math.max(0, size - base) * percentage) / 100));

export const buysBoth = ([base, percentage]: Mix): boolean => percentage < 100 && base + percentage > 0;
