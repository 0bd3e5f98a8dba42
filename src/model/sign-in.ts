import { z } from "zod";
import type { Place } from "./place.ts";

const roleSchema = z.object({ arn: z.string(), externalId: z.string().optional() });
export type RoleToAssume = z.infer<typeof roleSchema>;

/** The way to an identity, and never its keys. Without one, the standard chain is used as it is. */
export const signInSchema = z.object({
  /** The name of the credentials that it stands for. */
  name: z.string(),
  /** The AWS profile to start from, in place of the standard chain. */
  profile: z.string().optional(),
  /** What `--profile` was. It assumes the first role again, on a machine that has it, unless another is given. */
  plannedFrom: z.string().optional(),
  /** Each is assumed with the one before it. */
  roles: z.array(roleSchema),
});
export type SignIn = z.infer<typeof signInSchema>;

/** A `Credentials` document of type `Role`. */
export interface RoleDefinition extends RoleToAssume {
  readonly name: string;
  readonly place: Place;
}

/** For people, so without any external id. */
export function describeSignIn(signIn: SignIn | undefined): string {
  if (!signIn) return "the standard chain";
  const { profile, roles } = signIn;
  return [profile ? `the AWS profile ${profile}` : [], roles.map(({ arn }) => `the role ${arn}`)]
    .flat()
    .join(", then ");
}
