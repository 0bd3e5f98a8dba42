import { z } from "zod";
import { parseConfiguration } from "../model/configuration.ts";
import type { DesiredAddon } from "../model/desired.ts";
import { arn, tags } from "./vocabulary.ts";
import { entity, fail, object, type Reader, scalar } from "./yaml/readers.ts";
import { placeholderIn } from "./yaml/slips.ts";
import { freeForm, keys, oneOf, script, unmanaged, unmanagedKeys } from "./yaml/values.ts";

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
  // An add-on may expand `${…}` itself, as Fluent Bit does, so here one is only probably a mistake.
  const placeholder = placeholderIn(values.match(/\$\{\w+\}/g)?.join(" ") ?? "");
  if (!parseConfiguration(values)) {
    return fail(context, node, `this is not a JSON or YAML map. ${placeholder ?? "Check its brackets and quotes."}`);
  }
  if (placeholder) context.report.warn(node, `${context.path}: unless the add-on expands it, ${placeholder}`);
  return values;
};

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
