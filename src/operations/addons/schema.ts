import { z } from "zod";
import { offerKey } from "../../model/catalog.ts";
import { parseConfiguration } from "../../model/configuration.ts";
import { isUnread } from "../../model/evidence.ts";
import type { Place } from "../../model/place.ts";
import { some } from "../../model/words.ts";
import { ask, note, type Outcome, refuse, type Situation } from "../framework/operation.ts";

/** Refuses configuration values that EKS would reject for a version of an add-on. */
export function* valueRefusals(
  { evidence }: Situation,
  place: Place,
  { name, version, values, kept }: { name: string; version: string; values: string | undefined; kept?: boolean },
): Generator<Outcome> {
  const data = parseConfiguration(values);
  if (!data || Object.keys(data).length === 0) return;
  yield ask({ addonSchema: offerKey(name, version) });
  const schema = evidence.addonSchemas?.get(offerKey(name, version));
  const faults = typeof schema === "string" ? faultsIn(data, schema) : undefined;
  if (!faults) {
    const why = isUnread(schema) ? schema.unread : "Its schema is missing or was not understood.";
    yield note(`The configuration values of ${name} ${version} were not checked; EKS will do that. ${why}`);
  } else if (faults.length > 0) {
    const see = `aws eks describe-addon-configuration --addon-name ${name} --addon-version ${version}`;
    yield refuse(
      place,
      `The ${kept ? "add-on's present" : "file's"} configuration values do not fit ${name} ${version}: ${some(faults, 5)}. \`${see}\` shows what does.`,
    );
  }
}

/**
 * Only the faults on which all validators agree, and without the values. Undefined if the schema is not understood.
 * Formats, patterns and alternatives are left to EKS.
 */
export function faultsIn(data: object, schema: string): string[] | undefined {
  try {
    const document = JSON.parse(schema);
    // EKS's schemas are of draft 6, which zod does not know by name, and which draft 7 only adds to.
    const validator = z.fromJSONSchema(
      { ...document, $schema: undefined },
      { defaultTarget: document.$defs ? "draft-2020-12" : "draft-7" },
    );
    return (validator.safeParse(data, { reportInput: true }).error?.issues ?? []).flatMap(faultOf);
  } catch {
    return undefined;
  }
}

function faultOf(issue: z.core.$ZodIssue): string[] {
  const path = issue.path.join(".");
  if (issue.code === "unrecognized_keys") return issue.keys.map((key) => `${path && `${path}.`}${key} is not known`);
  // A null may be dropped, and YAML's versions disagree on whether these words are text.
  if (issue.input === undefined || issue.input === null || /^(y|n|yes|no|on|off)$/i.test(String(issue.input)))
    return [];
  if (issue.code === "invalid_type") return [`${path} has to be of type ${issue.expected}`];
  return issue.code === "invalid_value" ? [`${path} has to be one of ${issue.values.join(" | ")}`] : [];
}
