import type { Place } from "../model/place.ts";
import type { RoleDefinition } from "../model/sign-in.ts";
import type { CompanionReader } from "./companions.ts";
import { roleArn } from "./vocabulary.ts";
import { fail, here, object, type Reader, warn } from "./yaml/readers.ts";
import { isBlank, peek, peekText } from "./yaml/tree.ts";
import { each, ignored, oneOf, text } from "./yaml/values.ts";

interface Definition {
  readonly name: string;
  readonly place: Place;
  /** Left out if the document holds keys. */
  readonly role?: Pick<RoleDefinition, "arn" | "externalId">;
}

/** Unlike other readers, it never quotes what it finds. */
const externalId: Reader<string> = (node, context) => {
  if (isBlank(node)) return undefined;
  if (node.kind === "scalar" && /^[\w+=,.@:/-]{2,1224}$/.test(node.text)) return node.text;
  const rule = "Use 2 to 1,224 letters, digits and _+=,.@:/-, and replace any placeholder.";
  return fail(context, node, `AWS does not take this as an external id. ${rule}`);
};

const document = object(
  {
    ...each("apiVersion kind status", ignored),
    metadata: object(
      {
        name: text,
        ...each("annotations createdAt createdBy description displayName id labels", ignored),
        ...each("modifiedAt modifiedBy project projectID", ignored),
      },
      ["name"],
    ),
    spec: object(
      {
        ...each("provider sharing type", ignored),
        credentials: object({
          type: oneOf(["Role", "AccessKey"]),
          arn: roleArn,
          externalId,
          ...each("accessId accountId secretKey sessionToken", ignored),
        }),
      },
      ["credentials"],
    ),
  },
  ["metadata", "spec"],
);

const read: Reader<Definition> = (node, context) => {
  const provider = peekText(node, "spec", "provider");
  if (provider && provider.toLowerCase() !== "aws")
    return warn(context, node, "These credentials are not for AWS, so they are skipped.");
  const name = peekText(node, "metadata", "name");
  const place = { ...here(context), path: `Credentials ${name}` };
  const inner = peek(node, "spec", "credentials");
  const type = peekText(node, "spec", "credentials", "type");
  // Keys are not even parsed, so that no message can quote one.
  if (name && (type ? /^access_?key$/i.test(type) : peek(inner, "secretKey"))) return { name, place };

  const { metadata, spec } = document(node, context) ?? {};
  if (!metadata || !spec || !inner) return undefined;
  if (!peekText(inner, "arn")) return fail(context, inner, "spec.credentials.arn is missing. Add the role's ARN.");
  const { arn, externalId } = spec.credentials;
  return arn ? { name: metadata.name, place, role: { arn, externalId } } : undefined;
};

/** Rafay's `Credentials` documents. One of type `Role` defines an identity; one that holds keys defines nothing. */
export const credentialsReader: CompanionReader<Definition> = {
  kinds: ["credentials"],
  read,
  tiesOf: ({ name }) => ({ defines: [`credentials ${name}`], needs: [], named: [] }),
  link(definitions, object) {
    for (const definition of definitions) {
      const { name, place, role } = definition;
      const first = definitions.find((other) => other.name === name);
      if (first && first !== definition) {
        object.error(place, `this name is also defined at ${first.place.file}:${first.place.line}. Keep only one.`);
      } else if (!role) {
        const instead = `Put them in an AWS profile (\`aws configure --profile ${name}\`), and take them out of the file.`;
        object.warn(place, `daytwo does not use or store keys from a file. ${instead}`);
      }
    }
    const roleDefinitions = definitions.flatMap(({ name, place, role }) => (role ? [{ name, place, ...role }] : []));
    return () => (roleDefinitions.length > 0 ? { roleDefinitions } : {});
  },
};
