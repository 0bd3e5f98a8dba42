import { DeleteLaunchTemplateCommand } from "@aws-sdk/client-ec2";
import { DeleteRoleCommand, DeleteRolePolicyCommand, DetachRolePolicyCommand } from "@aws-sdk/client-iam";
import { policiesOf } from "../../aws/policies.ts";
import { roleNameOf } from "../../model/belongings.ts";
import { unlessMissing } from "../../model/trouble.ts";
import type { Memo, TaskContext } from "../framework/task.ts";

// The role and launch template that daytwo made for a group. Whatever is gone already is fine.

type Context = TaskContext<unknown, Memo>;

async function change({ remember, memo }: Context, call: () => Promise<unknown>): Promise<void> {
  await remember(memo);
  await unlessMissing(call());
}

export const deleteTemplate = (context: Context, LaunchTemplateId: string): Promise<void> =>
  change(context, () => context.aws.ec2.send(new DeleteLaunchTemplateCommand({ LaunchTemplateId })));

/** IAM deletes only a role that has no policies. */
export async function deleteRole(context: Context, arn: string): Promise<void> {
  const { iam } = context.aws;
  const RoleName = roleNameOf(arn);
  const { attached = [], inline = [] } = (await unlessMissing(policiesOf(context.aws, RoleName))) ?? {};
  for (const PolicyArn of attached) {
    await change(context, () => iam.send(new DetachRolePolicyCommand({ RoleName, PolicyArn })));
  }
  for (const PolicyName of inline) {
    await change(context, () => iam.send(new DeleteRolePolicyCommand({ RoleName, PolicyName })));
  }
  await change(context, () => iam.send(new DeleteRoleCommand({ RoleName })));
}
