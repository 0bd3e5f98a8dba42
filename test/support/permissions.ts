import { iamPolicy } from "../../src/engine/iam-policy.ts";

export const actionsOf = (policy) => policy.Statement.flatMap(({ Action }) => Action);

/** The first needs no permission, and the second is for the identity that daytwo starts from. */
const OUTSIDE_THE_POLICY = ["sts:GetCallerIdentity", "sts:AssumeRole"];

/** Of some calls, `{service, action}`, those to AWS that the printed policy lacks. */
export function notAllowed(calls, readOnly) {
  const allowed = new Set([...actionsOf(iamPolicy(readOnly)), ...OUTSIDE_THE_POLICY]);
  const made = calls
    .filter(({ service }) => service !== "kubernetes")
    .map(({ service, action }) => `${service}:${action}`);
  return [...new Set(made)].filter((action) => !allowed.has(action));
}
