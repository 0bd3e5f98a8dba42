import { z } from "zod";
import { AwsError } from "../wire/aws-error.ts";
import { parseJson } from "../wire/json.ts";
import type { Role } from "./records.ts";

const oneOrMore = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item).min(1));
const words = oneOrMore(z.string()).optional();

const statement = z.strictObject({
  Sid: z.string().optional(),
  Effect: z.enum(["Allow", "Deny"]),
  Principal: z.union([z.literal("*"), z.record(z.string(), words)]).optional(),
  Action: words,
  NotAction: words,
  Resource: words,
  NotResource: words,
  Condition: z.record(z.string(), z.unknown()).optional(),
});

const policy = z.strictObject({
  Version: z.enum(["2012-10-17", "2008-10-17"]).optional(),
  Id: z.string().optional(),
  Statement: oneOrMore(statement),
});

const statementsOf = (document: string): z.output<typeof statement>[] | undefined =>
  policy.safeParse(parseJson(document)).data?.Statement;

/** A trust policy says who, and never on what. A permissions policy says on what, and never who. */
export function checkPolicy(document: string, kind: "trust" | "permissions"): void {
  const malformed = (message: string): AwsError => new AwsError(400, "MalformedPolicyDocument", message);
  const statements = statementsOf(document);
  if (!statements) throw malformed("Syntax errors in policy.");
  for (const { Action, NotAction, Principal, Resource, NotResource } of statements) {
    const resources = Resource ?? NotResource;
    if (!Action && !NotAction) throw malformed("Policy statement must contain actions.");
    if (kind === "trust" && !Principal) throw malformed("Missing required field Principal");
    if (kind === "trust" && resources) throw malformed("Has prohibited field Resource");
    if (kind === "permissions" && Principal) throw malformed("Policy document should not specify a principal.");
    if (kind === "permissions" && !resources) throw malformed("Policy statement must contain resources.");
  }
}

const ASSUMING = ["sts:AssumeRole", "sts:*", "*"];

export function trusts(role: Role, service: string): boolean {
  return (statementsOf(role.trustPolicy) ?? []).some(
    ({ Effect, Action, Principal }) =>
      Effect === "Allow" &&
      Action?.some((action) => ASSUMING.includes(action)) &&
      Principal !== "*" &&
      Principal?.Service?.includes(service),
  );
}

const conditionSchema = z.strictObject({ StringEquals: z.strictObject({ "sts:ExternalId": words }).optional() });

/** Whether a role's trust policy admits a user or another role. The one condition that can be met is an external id. */
export function letsAssume(role: Role, callerArn: string, externalId: string | undefined): boolean {
  const names = ["*", callerArn, callerArn.replace(/[^:]*$/, "root"), callerArn.split(":")[4]];
  const effects = (statementsOf(role.trustPolicy) ?? []).flatMap(({ Effect, Action, Principal, Condition = {} }) => {
    const { success, data } = conditionSchema.safeParse(Condition);
    const applies =
      Action?.some((action) => ASSUMING.includes(action)) &&
      (Principal === "*" || Principal?.AWS?.some((name) => names.includes(name))) &&
      success &&
      (data.StringEquals?.["sts:ExternalId"]?.includes(externalId ?? "") ?? true);
    return applies ? Effect : [];
  });
  return effects.includes("Allow") && !effects.includes("Deny");
}

export const policyName = (arn: string): string => arn.slice(arn.lastIndexOf("/") + 1);
