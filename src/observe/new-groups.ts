import { GetRoleCommand } from "@aws-sdk/client-iam";
import type { Aws } from "../aws/clients.ts";
import { given } from "../aws/errors.ts";
import { fromTagList } from "../aws/shapes.ts";
import type { Catalog, Hardware, UsersTemplate } from "../model/catalog.ts";
import type { DesiredNodeGroup, Format } from "../model/desired.ts";
import { instanceTypesOfNew } from "../model/images.ts";
import { MADE_FOR_TAG } from "../model/ownership.ts";
import { hasTrouble, unlessMissing } from "../model/trouble.ts";
import { observeInstanceTypes } from "./instance-types.ts";
import { templateVersion } from "./machine.ts";

/** Looks up what new groups refer to, so that a wrong name refuses the plan and does not fail it halfway. */
export async function observeReferences(
  aws: Aws,
  groups: readonly DesiredNodeGroup[],
  format: Format,
): Promise<Pick<Catalog, "hardware" | "roles" | "templates">> {
  const [templates, roles] = await Promise.all([observeTemplates(aws, groups), observeRoles(aws, groups)]);
  const types = groups.flatMap((group) => instanceTypesOfNew(group, format, templates.get(group.name)));
  return { templates, roles, hardware: await observeHardware(aws, types) };
}

async function observeTemplates(aws: Aws, groups: readonly DesiredNodeGroup[]): Promise<Catalog["templates"]> {
  const entries = groups.map(async ({ name, launchTemplate }): Promise<[string, UsersTemplate][]> => {
    const found = await templateVersion(aws, launchTemplate?.id, launchTemplate?.version).catch((error) => {
      // EC2 calls an id of the wrong length malformed, where to the user it is just another that does not exist.
      if (hasTrouble(error, "rejected") && /malformed/i.test(error.message)) return undefined;
      throw error;
    });
    if (!found) return [];
    const { ImageId: ami, InstanceType: instanceType } = found.LaunchTemplateData ?? {};
    return [[name, { version: String(given(found.VersionNumber, "the template's version")), ami, instanceType }]];
  });
  return new Map((await Promise.all(entries)).flat());
}

async function observeRoles({ iam }: Aws, groups: readonly DesiredNodeGroup[]): Promise<Catalog["roles"]> {
  const named = groups.flatMap(({ iam }) => iam?.instanceRoleARN ?? iam?.instanceRoleName ?? []);
  const entries = [...new Set(named)].map(async (arnOrName) => {
    const reply = await unlessMissing(iam.send(new GetRoleCommand({ RoleName: arnOrName.split("/").at(-1) })));
    if (!reply) return [];
    const arn = given(reply.Role?.Arn, "the role's ARN");
    return [[arnOrName, { arn, madeFor: fromTagList(reply.Role?.Tags)[MADE_FOR_TAG] }] as const];
  });
  return new Map((await Promise.all(entries)).flat());
}

export async function observeHardware(aws: Aws, types: readonly string[]): Promise<Catalog["hardware"]> {
  return new Map(
    Object.entries(await observeInstanceTypes(aws, types)).map(([name, { arm, accelerators }]): [string, Hardware] => {
      const neuron = "aws.amazon.com/neuron" in accelerators ? "neuron" : undefined;
      return [name, { arm, accelerator: "nvidia.com/gpu" in accelerators ? "nvidia" : neuron }];
    }),
  );
}
