import { z } from "zod";
import { parseConfiguration } from "../model/configuration.ts";
import type { DesiredAddon } from "../model/desired.ts";
import { arn, tags } from "./vocabulary.ts";
import { parseDocuments } from "./yaml/parse.ts";
import { entity, fail, object, type Reader, scalar } from "./yaml/readers.ts";
import { lonePlaceholder } from "./yaml/slips.ts";
import type { Position } from "./yaml/tree.ts";
import { freeForm, keys, oneOf, script, unmanaged, unmanagedKeys, warnOfVariables } from "./yaml/values.ts";

const MAX_CONFIGURATION_CHARACTERS = 100_000;

export const wellKnownPolicies: Reader<unknown> = keys(
  "autoScaler awsLoadBalancerController certManager ebsCSIController efsCSIController externalDNS imageBuilder",
);

const name = scalar(
  z
    .string()
    .toLowerCase()
    .regex(/^[a-z0-9][\w.-]{0,99}$/, "is not an add-on name. Write one such as vpc-cni."),
);

const version = scalar(
  z
    .string()
    .toLowerCase()
    .regex(/^(latest|v?\d[\w.+-]*)$/, "is not an add-on version. Write latest, or one such as v1.19.2-eksbuild.1.")
    .transform((written) => written.replace(/^(?=\d)/, "v")),
);

const configurationValues: Reader<string> = (node, context) => {
  const values = node.kind === "map" ? JSON.stringify(freeForm(node, context)) : script(node, context);
  if (values === undefined) return undefined;
  if (values.length > MAX_CONFIGURATION_CHARACTERS) {
    return fail(context, node, "this passes the limit of 100,000 characters. Shorten it.");
  }
  const fault = faultInConfiguration(values);
  if (fault) return fail(context, node, fault);
  if (node.kind !== "map") warnOfVariables(values, node, context);
  return values;
};

/** The text is a document of its own, so it is held to the limits of a file. */
function faultInConfiguration(values: string): string | undefined {
  let fault: string | undefined;
  const note = ({ line }: Position, message: string): void => {
    fault ??= `see line ${line} of this text. ${message}`;
  };
  const documents = parseDocuments(values, { error: note, warn: note }, true);
  if (fault) return fault;
  if (documents.length > 1 || documents.some(({ kind }) => kind !== "map")) {
    return `this is not one JSON or YAML map. ${lonePlaceholder(values.trim()) ?? "Check its brackets and quotes."}`;
  }
  // The parser that plans use allows fewer aliases.
  return values.includes("*") && !parseConfiguration(values) ? "this has too many aliases. Write them out." : undefined;
}

export const addon: Reader<DesiredAddon> = entity(
  object(
    {
      name,
      version,
      configurationValues,
      serviceAccountRoleARN: arn,
      resolveConflicts: oneOf(["none", "overwrite", "preserve"]),
      tags,
      wellKnownPolicies: unmanaged(wellKnownPolicies),
      ...unmanagedKeys(
        `attachPolicy attachPolicyARNs namespaceConfig owners permissionsBoundary podIdentityAssociations publishers
        types useDefaultPodIdentityAssociations`,
      ),
    },
    ["name"],
  ),
);
