import { z } from "zod";
import type { Operation } from "./operation.ts";

/** What tells the input of a self-managed group's step from a managed one's. */
export const selfManagedInput = z.object({ kind: z.literal("self-managed") });

/** One operation to the user, which EKS carries out for managed groups and daytwo for self-managed ones. */
export function forBothKinds(managed: Operation, selfManaged: Operation): Operation {
  const by = (input: unknown): Operation => (selfManagedInput.safeParse(input).success ? selfManaged : managed);
  return {
    id: managed.id,
    input: z.union([selfManaged.input, managed.input]),
    diff: (situation) => [...managed.diff(situation), ...selfManaged.diff(situation)],
    task: (context) => by(context.input).task(context),
    reap: (context) => by(context.input).reap(context),
    lastProgress: (context) => by(context.input).lastProgress(context),
    // A sealed input does not tell its kind, so a self-managed step that has an undo may not be sensitive.
    undoOf: (step) => by(step.input).undoOf(step),
  };
}
