import { z } from "zod";
import { findingSchema, verdictSchema } from "./finding.ts";

const expectationSchema = z.object({ kind: z.string(), workload: z.string(), before: z.number(), after: z.number() });

/** The forecast that was taken just before a disruptive task began. */
const takenSchema = z.object({
  at: z.string(),
  verdict: verdictSchema,
  completes: z.enum(["yes", "no", "maybe"]),
  findings: z.array(findingSchema),
  /** How many pods have each fate. */
  fates: z.record(z.string(), z.number()),
  nodes: z.array(z.string()),
  /** For each workload that it touches, how many Ready pods it had, and the fewest that any drain order leaves it. */
  expectations: z.array(expectationSchema),
});

const sightingSchema = z.object({
  kind: z.string(),
  workload: z.string(),
  /** The forecast's figure, or less if the workload has been scaled down since. */
  expected: z.number(),
  ready: z.number(),
  /** Its pods that have no node, and those that have one but are not Ready. */
  pending: z.array(z.string()),
  unready: z.array(z.string()),
});

/** How those workloads were found afterwards. */
const outcomeSchema = z.object({ at: z.string(), asForecast: z.boolean(), workloads: z.array(sightingSchema) });

/** Stored with a task. */
export const gateRecordSchema = z.object({
  forecast: takenSchema.optional(),
  /** When the task's own work ended. From then on only the pods are watched. */
  doneAt: z.number().optional(),
  outcome: outcomeSchema.optional(),
});

export type Expectation = z.infer<typeof expectationSchema>;
export type Sighting = z.infer<typeof sightingSchema>;
export type GateRecord = z.infer<typeof gateRecordSchema>;

/** Whether a failure to read one kind of object is to be thrown, and not noted as something that is unknown. */
export type Insistence = (resource: string, error: Error) => boolean;
