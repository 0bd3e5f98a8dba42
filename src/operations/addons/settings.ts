import type { ResolveConflicts } from "@aws-sdk/client-eks";
import { z } from "zod";
import { flatten, parseConfiguration } from "../../model/configuration.ts";
import type { DesiredAddon } from "../../model/desired.ts";
import { canonical } from "../../model/digest.ts";
import type { LiveAddon } from "../../model/live.ts";
import { placeOf } from "../../model/place.ts";
import type { Change } from "../../model/plan.ts";
import { note, type Outcome, refuse, type Situation } from "../framework/operation.ts";

/** What creating and updating an add-on both take. What is left out stays as it is. */
export const settingsSchema = z.object({
  version: z.string(),
  configurationValues: z.string().optional(),
  serviceAccountRoleArn: z.string().optional(),
  resolveConflicts: z.enum(["NONE", "OVERWRITE", "PRESERVE"]),
});

/** Edits made by hand are kept, unless the file says otherwise. */
export function conflictPolicy(addon: DesiredAddon | undefined): ResolveConflicts {
  return ({ none: "NONE", overwrite: "OVERWRITE", preserve: "PRESERVE" } as const)[
    addon?.resolveConflicts ?? "preserve"
  ];
}

/** Text may be a secret, so only switches, short numbers and quantities are shown. */
function show(value: unknown): string | undefined {
  if (value === undefined) return undefined;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return /^(true|false|null|\d{1,5}(\.\d{1,3})?(m|[KMG]i?)?)$/.test(text) ? text : "(hidden)";
}

/** Configuration values are compared as data, so JSON and YAML that say the same are the same. */
export function configurationChanges(wanted: string | undefined, present: string | undefined): Change[] {
  if (wanted === undefined) return [];
  const [to, from] = [flatten(parseConfiguration(wanted) ?? {}), flatten(parseConfiguration(present) ?? {})];
  const same = (path: string): boolean =>
    to.has(path) === from.has(path) && canonical(to.get(path)) === canonical(from.get(path));
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter((path) => !same(path))
    .map((path) => ({ field: `configurationValues.${path}`, from: show(from.get(path)), to: show(to.get(path)) }));
}

export function roleChanges({ serviceAccountRoleARN: to }: DesiredAddon, present?: LiveAddon): Change[] {
  const from = present?.serviceAccountRoleARN;
  return to !== undefined && to !== from ? [{ field: "serviceAccountRoleARN", from, to }] : [];
}

/** A role trusts the cluster's IAM OIDC provider, so that has to be there, or to come. */
export function* roleRefusals(
  wanted: DesiredAddon,
  present: LiveAddon | undefined,
  { desired, live }: Situation,
): Generator<Outcome> {
  if (roleChanges(wanted, present).length === 0 || live.hasOidcProvider) return;
  if (live.hasOidcProvider === undefined) {
    const why = "Checking that takes the IAM action iam:GetOpenIDConnectProvider.";
    yield note(`The role of the add-on ${wanted.name} works only if the cluster has an IAM OIDC provider. ${why}`);
  } else if (!desired.withOIDC) {
    const problem = "A role needs the cluster's IAM OIDC provider, which is missing.";
    yield refuse(
      placeOf(wanted, "serviceAccountRoleARN"),
      `${problem} Set iam.withOIDC: true, and daytwo adds it first.`,
    );
  }
}
