import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { GroupReferences } from "../model/belongings.ts";
import { hasTrouble } from "../model/trouble.ts";
import type { Aws } from "./clients.ts";
import { instanceProfileOf } from "./instance-profiles.ts";
import { templateVersion } from "./launch-templates.ts";

/** The launch templates that an Auto Scaling group runs, its main one first. */
export function templatesOf({
  LaunchTemplate,
  MixedInstancesPolicy,
}: AutoScalingGroup): { id: string; version?: string }[] {
  const mix = MixedInstancesPolicy?.LaunchTemplate;
  const inMix = [mix, ...(mix?.Overrides ?? [])].map((each) => each?.LaunchTemplateSpecification);
  return [LaunchTemplate, ...inMix].flatMap((each) =>
    each?.LaunchTemplateId ? { id: each.LaunchTemplateId, version: each.Version } : [],
  );
}

const profileIn = ({ IamInstanceProfile: profile }: ResponseLaunchTemplateData = {}): string | undefined =>
  profile?.Name ?? profile?.Arn?.split("/").at(-1);

/** The name of the instance profile in a version of a launch template. */
export async function profileOfTemplate(
  aws: Aws,
  id: string | undefined,
  version?: string,
): Promise<string | undefined> {
  return profileIn((await templateVersion(aws, id, version))?.LaunchTemplateData);
}

/** Follows a self-managed group to its template, from there to its instance profile, and on to the role. */
export async function referencesOfScalingGroup(
  aws: Aws,
  name: string,
  group: AutoScalingGroup,
): Promise<GroupReferences> {
  const [template] = templatesOf(group);
  const profile = await profileOfTemplate(aws, template?.id, template?.version);
  const found = profile ? await instanceProfileOf(aws, profile).catch(unlessDenied) : undefined;
  const roleArn = typeof found === "object" ? found.Roles?.[0]?.Arn : undefined;
  return { name, scalingGroup: group.AutoScalingGroupName, templateId: template?.id, profile, roleArn };
}

/** Many who may delete a group may not read IAM. Gives the refusal, and what could not be read is not touched. */
export function unlessDenied(error: unknown): string {
  if (hasTrouble(error, "denied")) return error.message;
  throw error;
}
