import { AddRoleToInstanceProfileCommand, CreateInstanceProfileCommand } from "@aws-sdk/client-iam";
import { given } from "../../aws/errors.ts";
import { instanceProfileOf } from "../../aws/instance-profiles.ts";
import { fromTagList } from "../../aws/shapes.ts";
import { roleNameOf } from "../../model/belongings.ts";
import { DaytwoError } from "../../model/errors.ts";
import { MADE_FOR_TAG, madeFor } from "../../model/ownership.ts";
import type { Memo, TaskContext } from "../framework/task.ts";
import { resourceName, resourceTags } from "./naming.ts";

/** Makes a profile that holds the role, or finishes what an earlier attempt began, and gives its ARN. */
export async function ensureProfile(context: TaskContext<unknown, Memo>, roleArn: string): Promise<string> {
  const { aws, cluster, target, memo, remember } = context;
  const InstanceProfileName = resourceName(context, roleArn);
  let found = await instanceProfileOf(aws, InstanceProfileName);
  if (!found) {
    await remember(memo);
    const command = new CreateInstanceProfileCommand({ InstanceProfileName, Tags: resourceTags(context) });
    found = (await aws.iam.send(command)).InstanceProfile;
  } else if (fromTagList(found.Tags)[MADE_FOR_TAG] !== madeFor(cluster, target)) {
    throw new DaytwoError(
      `The instance profile ${InstanceProfileName} exists, and was not made for ${target}. Remove it, or name it as iam.instanceProfileARN.`,
    );
  }
  if (!found?.Roles?.length) {
    await remember(memo);
    await aws.iam.send(new AddRoleToInstanceProfileCommand({ InstanceProfileName, RoleName: roleNameOf(roleArn) }));
  }
  return given(found?.Arn, "the instance profile's ARN");
}
