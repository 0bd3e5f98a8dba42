import type { ResolveConflicts } from "@aws-sdk/client-eks";
import { z } from "zod";
import { flatten, parseConfiguration } from "../../model/configuration.ts";
import type { DesiredAddon } from "../../model/desired.ts";
import { canonical } from "../../model/digest.ts";
import type { LiveAddon, LiveCluster } from "../../model/live.ts";
import { placeOf } from "../../model/place.ts";
import type { Change } from "../../model/plan.ts";
import { type Outcome, refuse } from "../framework/operation.ts";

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

export function* roleRefusals(
  wanted: DesiredAddon,
  present: LiveAddon | undefined,
  live: LiveCluster,
): Generator<Outcome> {
  if (roleChanges(wanted, present).length === 0 || live.hasOidcProvider !== false) return;
  const fix = "Add it with `eksctl utils associate-iam-oidc-provider`.";
  yield refuse(
    placeOf(wanted, "serviceAccountRoleARN"),
    `A role needs the cluster's IAM OIDC provider, which is missing. ${fix}`,
  );
}
