import { type Nodegroup, UpdateNodegroupVersionCommand } from "@aws-sdk/client-eks";
import { z } from "zod";
import { given } from "../../aws/errors.ts";
import { isMixed, launchOf, scalingGroupBehind, unfinishedRoll } from "../../aws/rolls.ts";
import { type EksUpdate, rollsTo } from "../../model/updates.ts";
import { adoptionSchema } from "../framework/adoption.ts";
import { eksUpdate, type Share } from "../framework/eks-update.ts";
import { describeGroup, groupNames, otherGroupsUpdating, whenGroupIsSettled } from "../framework/group-state.ts";
import { failed, type Reach, succeeded, type Task, type TaskContext, waiting } from "../framework/task.ts";
import { templateEditSchema } from "../template/edit.ts";
import { ensureVersion, successorOf, type TemplateReference } from "../template/version.ts";
import { type RollMemo, watchRoll } from "./progress.ts";
import { isOlder } from "./route.ts";

export const rollInput = adoptionSchema.extend({
  /** Both are left out for a custom AMI. */
  version: z.string().optional(),
  release: z.string().optional(),
  /** From the version that the group ran when it was planned, to one of the user's or to one with an edit. */
  template: z.object({ id: z.string(), version: z.string(), to: z.union([z.string(), templateEditSchema]) }).optional(),
  parallel: z.number(),
  force: z.boolean().optional(),
});
export type RollInput = z.infer<typeof rollInput>;

/** Has EKS replace a managed group's nodes, in one update for the image and the launch template together. */
export const rollTask: Task<RollInput, RollMemo> = eksUpdate<RollInput, RollMemo>({
  type: "VersionUpdate",
  of: "nodegroup",
  adoption: { planned: ({ adopts }) => adopts, shareOf: shareOfRoll },
  watch: watchRoll,

  look: (context) =>
    whenGroupIsSettled(context, async (group) => {
      const { aws, target, input } = context;
      const { version, release, template, force } = input;
      const present = { version: given(group.version, "the group's version"), release: group.releaseVersion };
      const behind = version !== undefined && isOlder(present, { version, release });

      const running = group.launchTemplate;
      const pending = template && running?.id === template.id && running.version === template.version;
      if (template && !pending) {
        const { id } = template;
        if (running?.id !== id || running.version !== (await goalOf(context, template))) {
          return failed(
            `${target} ran version ${template.version} of ${id} when this was planned, and someone has moved it to version ${running?.version} since. Plan again.`,
          );
        }
      }
      const again = !behind && !pending && (await hasFailedToReach(context, group));
      if (!behind && !pending && !again) return succeeded;

      // A roll that a cancelled taskset or another machine began counts against `--parallel` too.
      const busy = await otherGroupsUpdating(context);
      if (busy.length >= input.parallel) return waiting(`waiting for the update of ${busy.join(", ")}`);
      // Without them, EKS would take the group to the control plane's version and the newest release.
      const image = behind || !version ? input : present;
      const request = { ...groupNames(context), version: image.version, releaseVersion: image.release, force };
      return {
        async send(clientRequestToken) {
          const launchTemplate = pending
            ? await targetOf(context, template)
            : again && running
              ? { id: running.id, version: running.version }
              : undefined;
          return aws.eks.send(new UpdateNodegroupVersionCommand({ ...request, launchTemplate, clientRequestToken }));
        },
      };
    }),
});

export async function shareOfRoll(context: Reach & { readonly input: RollInput }, update: EksUpdate): Promise<Share> {
  const { version, release, template } = context.input;
  const goal = template && (await goalOf(context, template));
  const shown = launchOf(await describeGroup(context));
  return (!template || goal) && rollsTo(update, shown, { version, release, template: goal }) ? "all" : "none";
}

/** Undefined while the launch template version has yet to be made. */
const goalOf = async (
  { aws }: Reach,
  { to, ...source }: NonNullable<RollInput["template"]>,
): Promise<string | undefined> => (typeof to === "string" ? to : (await successorOf(aws, source, to)).version);

/** Whether the group only shows what a failed roll was for, and has old nodes still. */
async function hasFailedToReach({ aws }: Reach, group: Nodegroup): Promise<boolean> {
  const scalingGroup = await scalingGroupBehind(aws, group);
  const roll = isMixed(scalingGroup) ? await unfinishedRoll(aws, group, scalingGroup) : undefined;
  return !!roll?.old.length && rollsTo(roll, launchOf(group), launchOf(group));
}

async function targetOf(
  context: TaskContext<RollInput, RollMemo>,
  { to, ...source }: NonNullable<RollInput["template"]>,
): Promise<TemplateReference> {
  return { id: source.id, version: typeof to === "string" ? to : await ensureVersion(context, source, to) };
}
