import { z } from "zod";
import type { EksUpdate } from "../../model/updates.ts";
import type { Draft } from "./operation.ts";

/** The part of a step's input that names the update which the plan found to be making its change. */
export const adoptionSchema = z.object({ adopts: z.string().optional() });

/** A step that EKS is carrying out already. Nothing can hold that back, so it awaits nothing. */
export const underWay = <Input extends z.infer<typeof adoptionSchema>>(
  draft: Draft<Input>,
  { id }: EksUpdate,
): Draft<Input> => ({
  ...draft,
  input: { ...draft.input, adopts: id },
  underWay: true,
  awaits: [],
  notes: [`This is under way as EKS update ${id}. An apply adopts that, and starts no other.`, ...(draft.notes ?? [])],
});
