import { GetRoleCommand } from "@aws-sdk/client-iam";
import { accessEntryOf } from "../aws/access-entries.ts";
import type { Aws } from "../aws/clients.ts";
import { given } from "../aws/errors.ts";
import { instanceProfileOf } from "../aws/instance-profiles.ts";
import { templateVersion } from "../aws/launch-templates.ts";
import { fromTagList } from "../aws/shapes.ts";
import { customAmiOf } from "../model/ami.ts";
import type { Catalog } from "../model/catalog.ts";
import type { DesiredNodeGroup, Format, NodeGroupKind } from "../model/desired.ts";
import { amiTypeOf, DEFAULT_FAMILY, type Hardware, instanceTypesOfNew, type UsersTemplate } from "../model/images.ts";
import type { LiveCluster } from "../model/live.ts";
import { MADE_FOR_TAG } from "../model/ownership.ts";
import { hasTrouble, unlessMissing } from "../model/trouble.ts";
import { pinned } from "../model/versions.ts";
import { observeInstanceTypes } from "./instance-types.ts";
import { machineWith } from "./machine.ts";
import { forbiddenIn } from "./template-changes.ts";

// Looks up what new groups refer to, so that a wrong name refuses the plan and does not fail it halfway.

/** The launch templates and instance types that they are made from. */
export async function observeMakings(
  aws: Aws,
  groups: readonly DesiredNodeGroup[],
  format: Format,
): Promise<Pick<Catalog, "hardware" | "templates">> {
  const templates = await observeTemplates(aws, groups);
  const types = groups.flatMap((group) => instanceTypesOfNew(group, format, templates.get(group.name)));
  return { templates, hardware: await observeHardware(aws, types) };
}

async function observeTemplates(aws: Aws, groups: readonly DesiredNodeGroup[]): Promise<Catalog["templates"]> {
  const entries = groups.map(async ({ name, launchTemplate }): Promise<[string, UsersTemplate][]> => {
    const found = await templateVersion(aws, launchTemplate?.id, launchTemplate?.version).catch((error) => {
      // EC2 calls an id of the wrong length malformed, where to the user it is just another that does not exist.
      if (hasTrouble(error, "rejected") && /malformed/i.test(error.message)) return undefined;
      throw error;
    });
    if (!found) return [];
    const data = found.LaunchTemplateData ?? {};
    const { ami, instanceType, hopLimit, securityGroupIds } = machineWith(data, false, () => false);
    const forbidden = forbiddenIn(data, data);
    const [id, version] = [
      given(found.LaunchTemplateId, "the template's id"),
      given(found.VersionNumber, "its version"),
    ];
    return [[name, { id, version: String(version), ami, instanceType, hopLimit, securityGroupIds, forbidden }]];
  });
  return new Map((await Promise.all(entries)).flat());
}

export async function observeIdentities(
  aws: Aws,
  groups: readonly DesiredNodeGroup[],
  { identity, authenticationMode }: Pick<LiveCluster, "identity" | "authenticationMode">,
): Promise<Pick<Catalog, "roles" | "profiles">> {
  const held = groups.map(async ({ iam }): Promise<[string, string][]> => {
    const arn = iam?.instanceProfileARN ?? "";
    const profile = /^arn:.*:instance-profile\/(.*\/)?[\w+=,.@-]+$/.test(arn)
      ? await instanceProfileOf(aws, arn)
      : undefined;
    const roleArn = profile?.Arn === arn ? profile.Roles?.[0]?.Arn : undefined;
    return roleArn ? [[arn, roleArn]] : [];
  });
  const profiles = new Map((await Promise.all(held)).flat());

  const roleOf = ({ iam }: DesiredNodeGroup): string | undefined =>
    iam?.instanceRoleARN ?? profiles.get(iam?.instanceProfileARN ?? "") ?? iam?.instanceRoleName;
  const entries = [...new Set(groups.flatMap((group) => roleOf(group) ?? []))].map(async (arnOrName) => {
    const reply = await unlessMissing(aws.iam.send(new GetRoleCommand({ RoleName: arnOrName.split("/").at(-1) })));
    if (!reply) return [];
    const arn = given(reply.Role?.Arn, "the role's ARN");
    const needsEntry =
      authenticationMode !== "CONFIG_MAP" &&
      groups.some((group) => group.kind === "self-managed" && roleOf(group) === arnOrName);
    const entry = needsEntry ? await accessEntryOf(aws, identity.name, arn) : undefined;
    return [
      [arnOrName, { arn, madeFor: fromTagList(reply.Role?.Tags)[MADE_FOR_TAG], entryType: entry?.type }] as const,
    ];
  });
  return { profiles, roles: new Map((await Promise.all(entries)).flat()) };
}

/** The AMI types and minors that new groups of one kind may be made from. */
export function imagesForNew(
  groups: readonly DesiredNodeGroup[],
  kind: NodeGroupKind,
  hardware: Catalog["hardware"],
  path: readonly string[],
): (readonly [amiType: string, minor: string])[] {
  return groups
    .filter((group) => group.kind === kind && !customAmiOf(group))
    .flatMap(({ amiFamily = DEFAULT_FAMILY, version }) => {
      const minors = kind === "managed" ? path : [pinned(version) ?? path.slice(-1)].flat();
      const amiTypes = [...hardware.values()].flatMap((each) => amiTypeOf(amiFamily, each) ?? []);
      return amiTypes.flatMap((amiType) => minors.map((minor) => [amiType, minor] as const));
    });
}

export async function observeHardware(aws: Aws, types: readonly string[]): Promise<Catalog["hardware"]> {
  return new Map(
    Object.entries(await observeInstanceTypes(aws, types)).map(([name, { arm, accelerators }]): [string, Hardware] => {
      const neuron = "aws.amazon.com/neuron" in accelerators ? "neuron" : undefined;
      return [name, { arm, accelerator: "nvidia.com/gpu" in accelerators ? "nvidia" : neuron }];
    }),
  );
}
