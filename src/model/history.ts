import { z } from "zod";
import { findingSchema, verdictSchema } from "./finding.ts";

// What is kept about a taskset for those who ask later what happened, and why.

const actorSchema = z.object({
  /** `USER@HOST`, as that machine says, or on a server the name of the token. */
  user: z.string(),
  /** The ARN of the AWS identity, if AWS was asked and told. */
  identity: z.string().optional(),
  /** The way in, such as `cli`. */
  via: z.string(),
});
export type Actor = z.infer<typeof actorSchema>;

export const happeningSchema = z.object({
  action: z.enum(["applied", "retried", "resumed", "paused", "cancelled", "reaped", "succeeded", "failed"]),
  /** Left out for what a worker did by itself. */
  by: actorSchema.optional(),
  /** The waivers that were given with it. */
  accepted: z.array(z.string()).optional(),
  detail: z.string().optional(),
});
export type Happening = z.infer<typeof happeningSchema>;

/** The forecast for the whole plan, as it was shown. */
export const plannedSchema = z.object({
  verdict: verdictSchema,
  findings: z.array(findingSchema),
  /** How many pods have each fate. */
  fates: z.record(z.string(), z.number()),
});
export type Planned = z.infer<typeof plannedSchema>;

export const reapingRecordSchema = z.object({
  found: z.string(),
  did: z.array(z.string()),
  /** What AWS goes on doing. */
  inAws: z.string().nullable(),
  /** What could not be put back, with what to do about it. */
  left: z.string().optional(),
});
export type ReapingRecord = z.infer<typeof reapingRecordSchema>;
